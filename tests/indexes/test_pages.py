import pytest

from rlsetup.indexes import pages

PAGE = "https://a.test/whl/cpu/torch/"
FILE = "torch-2.9.1%2Bcpu-py3-none-any.whl"


def wheels(html):
    return [link.wheel() for link in pages.parse(PAGE, "text/html", html.encode())]


def test_a_link_is_made_absolute_and_loses_its_fragment():
    [wheel] = wheels(f'<A HREF="../{FILE}?a=1&amp;b=2#sha256={"AB" * 32}">anything</A>')
    assert (wheel.name, wheel.version, wheel.sha256) == ("torch", "2.9.1+cpu", "ab" * 32)
    assert wheel.url == f"https://a.test/whl/cpu/{FILE}?a=1&b=2"


def test_a_base_is_heeded_and_a_weak_hash_is_no_hash():
    [wheel] = wheels(f'<base href="https://ana:secret@b.test/"><a href="{FILE}#md5=00">')
    assert (wheel.url, wheel.sha256) == (f"https://b.test/{FILE}", None)


@pytest.mark.parametrize(
    "href", ["../", "x.whl", f"..%2F{FILE}", f"..%5C{FILE}", f"file:///{FILE}", f"http://[/{FILE}"]
)
def test_what_is_no_wheel_or_leads_to_this_computers_files_is_ignored(href):
    assert wheels(f'<a href="{href}">') == [None]


@pytest.mark.parametrize("body", [b"", b"[]", b'{"files": [1]}', b'{"files": [{}]}'])
def test_malformed_json_is_a_value_error(body):
    with pytest.raises(ValueError):
        pages.parse(PAGE, pages.JSON, body)
