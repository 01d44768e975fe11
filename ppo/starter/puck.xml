<mujoco model="puck">
  <option timestep="0.01"/>
  <worldbody>
    <light pos="0 0 3"/>
    <camera name="above" pos="0 0 3"/>
    <geom name="table" type="plane" size="1.2 1.2 0.1" rgba="0.8 0.8 0.8 1" contype="0" conaffinity="0"/>
    <site name="goal" type="cylinder" size="0.12 0.005" rgba="0.1 0.7 0.2 1"/>
    <body name="puck" pos="0 0 0.03">
      <joint name="x" type="slide" axis="1 0 0" damping="1" limited="true" range="-1.1 1.1"/>
      <joint name="y" type="slide" axis="0 1 0" damping="1" limited="true" range="-1.1 1.1"/>
      <geom type="cylinder" size="0.08 0.02" mass="1" rgba="0.8 0.2 0.1 1"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="x" gear="5" ctrllimited="true" ctrlrange="-1 1"/>
    <motor joint="y" gear="5" ctrllimited="true" ctrlrange="-1 1"/>
  </actuator>
</mujoco>
