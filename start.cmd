@echo off
rem start.py for a Windows that may have no Python: this finds one, or fetches one into .tools, and hands over.
rem Keep it ASCII, since cmd reads it in the code page. Values travel in variables, as "call" would expand them twice.
setlocal EnableExtensions DisableDelayedExpansion
set "RLSETUP_START_CMD=%~f0"
set "_HERE=%~dp0"
set "_FIRST=%~1"
set "_SCRIPT=%_HERE%start.py"
if exist "%_HERE%bundle.json" set "_SCRIPT=%_HERE%install.py"
set "_STATUS=1"
set "_MIRROR="
set "_SUITS="

rem On a network share, cmd starts in Windows' own folder.
if /i "%CD%"=="%SystemRoot%" cd /d "%USERPROFILE%"

set "_CAUSE=This file doesn't work alone. Extract the whole ZIP file, and start it in that folder."
if not exist "%_SCRIPT%" goto failed
call :find_python
if defined _PYTHON goto hand_over
set "_CAUSE=No Python runs on this computer. README.txt says which this bundle needs."
if exist "%_HERE%bundle.json" goto failed

:next_argument
if /i "%~1"=="--mirror" set "_MIRROR=%~2"
shift
if not "%~1"=="" goto next_argument
setlocal
call :fetch_python
endlocal
call :find_python
if defined _PYTHON goto hand_over
set "_CAUSE=Set-up failed. Mend the cause above, or install a Python from https://www.python.org/downloads/"
if exist "%_HERE%.tools\python" echo The fetched Python doesn't start. Smart App Control or a policy may block it. 1>&2

:failed
echo %_CAUSE% 1>&2
goto end

:hand_over
%_PYTHON% "%_SCRIPT%" %*
set "_STATUS=%errorlevel%"

:end
rem A double-click gives no arguments, and its window closes with the script.
if not defined _FIRST pause
exit /b %_STATUS%


:find_python
rem By running each, since the Store's placeholder is a python.exe too.
set _PYTHON="%_HERE%python\python.exe"
call :check
if not defined _PYTHON set _PYTHON="%_HERE%.tools\python\python.exe"
call :check
if not defined _PYTHON set "_PYTHON=python.exe"
call :check
if not defined _PYTHON set "_PYTHON=py.exe -3"
call :check
exit /b

:check
if defined _SUITS exit /b
setlocal
set "PYTHON_MANAGER_AUTOMATIC_INSTALL=false"
%_PYTHON% -I -c "import sys, venv; sys.exit(42 * (sys.version_info[1] in range(10, 99) and sys.maxsize // 2**62))" >nul 2>&1
endlocal
if "%errorlevel%"=="42" set "_SUITS=1"
if not defined _SUITS set "_PYTHON="
exit /b


:fetch_python
echo No suitable Python is installed, so one is fetched into .tools. This happens once. 1>&2
call :read_settings
if not exist "%_HERE%.tools\uv" mkdir "%_HERE%.tools\uv"
if not exist "%_HERE%.tools\uv" exit /b
rem From here on paths are relative: curl and tar may not be able to spell this folder's name.
pushd "%_HERE%.tools\uv"
if exist uv.exe del uv.exe
call :fetch_uv
if exist uv.exe call :run_uv
popd
rmdir /s /q "%_HERE%.tools\uv"
exit /b

:read_settings
set "_INDEX=%UV_INDEX_URL%"
if defined UV_DEFAULT_INDEX set "_INDEX=%UV_DEFAULT_INDEX%"
set "_PROXY="
set "_FILE=%ProgramData%\pip\pip.ini"
call :read_pip_ini
set "_FILE=%USERPROFILE%\pip\pip.ini"
call :read_pip_ini
set "_FILE=%APPDATA%\pip\pip.ini"
call :read_pip_ini
if defined PIP_CONFIG_FILE set "_FILE=%PIP_CONFIG_FILE%"
call :read_pip_ini
if defined PIP_INDEX_URL set "_INDEX=%PIP_INDEX_URL%"
if /i "%_MIRROR%"=="aliyun" set "_INDEX=https://mirrors.aliyun.com/pypi/simple"
if /i "%_MIRROR%"=="nju" set "_INDEX=https://mirrors.nju.edu.cn/pypi/web/simple"
if /i "%_MIRROR%"=="sjtu" set "_INDEX=https://mirror.sjtu.edu.cn/pypi/web/simple"
if /i "%_MIRROR%"=="tuna" set "_INDEX=https://mirrors.tuna.tsinghua.edu.cn/pypi/web/simple"
if defined PIP_PROXY set "_PROXY=%PIP_PROXY%"
if not defined _PROXY if not defined HTTPS_PROXY call :read_windows_proxy
if defined _PROXY set "HTTPS_PROXY=%_PROXY%"
if defined _PROXY set "http_proxy=%_PROXY%"
exit /b

:read_pip_ini
if not exist "%_FILE%" exit /b
for /f "tokens=1,2 delims== " %%A in ('type "%_FILE%"') do if /i "%%A"=="index-url" set "_INDEX=%%~B"
for /f "tokens=1,2 delims== " %%A in ('type "%_FILE%"') do if /i "%%A"=="proxy" set "_PROXY=%%~B"
exit /b

:read_windows_proxy
rem curl doesn't read it. It is either host:port, or a list such as http=host:port;https=host:port.
set "_ON="
set _QUERY=%SystemRoot%\System32\reg.exe query "HKCU\Software\Microsoft\Windows\CurrentVersion\Internet Settings"
for /f "tokens=1,3" %%A in ('%_QUERY%') do if "%%A %%B"=="ProxyEnable 0x1" set "_ON=1"
if not defined _ON exit /b
for /f "tokens=1,3" %%A in ('%_QUERY%') do if "%%A"=="ProxyServer" set "_PROXY=%%B"
if not defined _PROXY exit /b
set "_LIST=%_PROXY%"
for /f "tokens=2 delims==" %%A in ("%_LIST%") do set "_PROXY="
if defined _PROXY exit /b
set "_LIST=;%_LIST%;https=none"
for /f "delims=;=" %%A in ("%_LIST:*;https=%") do if not "%%A"=="none" set "_PROXY=%%A"
exit /b

:fetch_uv
rem Both hashes are those that uv's makers publish: with the wheel, and with the release.
set "_UV=0.12.5"
if not defined _INDEX goto from_the_release
set "_URL=%_INDEX:/simple=%"
if "%_URL:~-1%"=="/" set "_URL=%_URL:~0,-1%"
set "_URL=%_URL%/packages/ce/f6/a9af9311c7f5640ca2bfcfdedb7aca37fa6d1d9f5c981fb50c5be02b7477/uv-%_UV%-py3-none-win_amd64.whl"
set "_SHA256=455c3e57602e2141e66e2f0bf685898c9c5e5a70377d14c9a71554a3baf3ddbf"
set "_MEMBER=--strip-components 2 uv-%_UV%.data/scripts/uv.exe"
call :download "your package index or mirror"
:from_the_release
set "_SHA256=4c4d49d8738847d9b71ba319e49a5688c93eac0fe6204b1df24e98528dddf39a"
set "_MEMBER=uv.exe"
set "_URL=%UV_DOWNLOAD_URL%/uv-x86_64-pc-windows-msvc.zip"
if defined UV_DOWNLOAD_URL call :download UV_DOWNLOAD_URL
if defined UV_DOWNLOAD_URL exit /b
set "_URL=https://releases.astral.sh/github/uv/releases/download/%_UV%/uv-x86_64-pc-windows-msvc.zip"
call :download releases.astral.sh
set "_URL=https://github.com/astral-sh/uv/releases/download/%_UV%/uv-x86_64-pc-windows-msvc.zip"
call :download github.com
if not exist uv.exe if not defined _MIRROR echo Check the network and the proxy. In China, add --mirror tuna. 1>&2
exit /b

:download
if exist uv.exe exit /b
echo Downloading uv from %~1... 1>&2
rem Windows' own programs, by their paths: Git's tar reads no ZIP. Proxies break revocation checks, and the hash decides.
%SystemRoot%\System32\curl.exe --fail --location --progress-bar --retry 2 --connect-timeout 20 --speed-time 60 --ssl-no-revoke --output uv.zip "%_URL%"
if errorlevel 1 exit /b
set "_GENUINE="
for /f %%H in ('%SystemRoot%\System32\certutil.exe -hashfile uv.zip SHA256') do if /i "%%H"=="%_SHA256%" set "_GENUINE=1"
if not defined _GENUINE echo That file doesn't have the published hash. A login page or a proxy may have answered. 1>&2
if defined _GENUINE %SystemRoot%\System32\tar.exe -xf uv.zip %_MEMBER%
exit /b

:run_uv
rem uv knows the hash of each Python. It asks for the release of its own date, which a mirror may have dropped.
set "UV_SYSTEM_CERTS=1"
set "_DONE="
if defined UV_PYTHON_INSTALL_MIRROR call :install_python
set "UV_PYTHON_INSTALL_MIRROR=https://registry.npmmirror.com/-/binary/python-build-standalone"
if defined _MIRROR call :install_python
set "UV_PYTHON_INSTALL_MIRROR=https://mirror.nju.edu.cn/github-release/astral-sh/python-build-standalone"
if defined _MIRROR call :install_python
set "UV_PYTHON_INSTALL_MIRROR="
call :install_python
exit /b

:install_python
if defined _DONE exit /b
.\uv.exe python install --no-cache --no-bin --no-registry --install-dir . cpython-3.12-windows-x86_64-none
for /d %%D in (cpython-3.12.*) do set "_DONE=%%D"
if not defined _DONE exit /b
if exist ..\python rmdir /s /q ..\python
move "%_DONE%" ..\python >nul
rem A virus scanner that holds a file stops a move, but not a copy.
if exist "%_DONE%" %SystemRoot%\System32\xcopy.exe "%_DONE%" ..\python /e /i /q /y >nul
exit /b
