"""Requests whose Host or Origin names another site."""

import re
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from served import refusal

from skat_env import SkatError
from skat_env.web.app import create_app

HERE = "127.0.0.1:8000"
REFUSED = (403, "foreign_host")


def client_allowing(*names):
    app = create_app(["random"], "random", warm_up=False, allowed_hosts=names)
    return TestClient(app, base_url=f"http://{HERE}")


@pytest.fixture(scope="module")
def client():
    return client_allowing("Skat.Example.org", "würfel.example", "[2001:DB8:0::1]")


def open_table(client, host, origin=None):
    return client.post(
        "/api/v1/tables", json={}, headers={"host": host} | ({"origin": origin} if origin else {})
    )


@pytest.mark.parametrize(
    "host",
    [
        HERE,
        "localhost",
        "LocalHost:81",
        "localhost.:81",
        "[::1]:81",
        "192.168.1.7:81",
        "xn--wrfel-kva.example",
    ],
)
def test_the_servers_own_page_and_programs_are_answered(client, host):
    assert open_table(client, host).status_code == 201
    assert open_table(client, host, f"http://{host.lower()}").status_code == 201


@pytest.mark.parametrize(
    "host",
    [
        "other.example:8000",
        "localhost.other.example",
        "127.0.0.1.other.example",
        "notlocalhost",
        "localhost@other.example",
        "other.example@localhost",
        "localhost:80@other.example",
        "localhost, other.example",
        "[::1].other.example",
        "www.skat.example.org",
        "skat.example.org.other.example",
        "testserver",
        "",
    ],
)
def test_another_host_is_refused(client, host):
    assert refusal(open_table(client, host)) == refusal(open_table(client, host, f"http://{host}")) == REFUSED


@pytest.mark.parametrize(
    "origin",
    [
        "null",
        "http://other.example:8000",
        "http://127.0.0.1:3000",
        "http://127.0.0.1",
        "http://192.0.2.1:8000",
        f"http://{HERE}.other.example",
        f"http://{HERE}@other.example",
        f"file://{HERE}",
        "https://skat.example.org.other.example",
    ],
)
def test_another_sites_page_is_refused_and_opens_no_table(origin):
    client = client_allowing("skat.example.org")
    response = open_table(client, HERE, origin)
    assert refusal(response) == REFUSED
    assert origin in response.text
    assert not client.app.state.lobby._tables


@given(
    st.text("abc019.-:@/#[]", max_size=8), st.sampled_from(["localhost", HERE, "[::1]", "skat.example.org"])
)
def test_no_prefix_makes_another_site_the_servers_own(client, joint, own):
    other = f"{own}{joint}other.example"
    assert (
        refusal(open_table(client, other)) == refusal(open_table(client, own, f"http://{other}")) == REFUSED
    )


@pytest.mark.parametrize(
    "path", ["/", "/static/main.js", "/docs", "/openapi.json", "/api/v1/bots", "/nothing"]
)
def test_every_path_is_guarded(client, path):
    for headers in ({"host": "other.example"}, {"origin": "http://other.example"}):
        response = client.get(path, headers=headers)
        assert refusal(response) == REFUSED
        assert "--allow-host" in response.text


@pytest.mark.parametrize("host", ["skat.example.org", "SKAT.example.org:8443", HERE])
@pytest.mark.parametrize("site", ["skat.example.org", "skat.example.org:8443", "[2001:db8::1]:8443"])
def test_a_named_host_is_answered_whatever_the_proxy_puts_into_host(client, host, site):
    assert open_table(client, host, f"https://{site}").status_code == 201
    assert refusal(open_table(client_allowing(), host, f"https://{site}")) == REFUSED


@pytest.mark.parametrize("name", ["*", "*.example.org", "https://example.org", "example.org:443", "a,b", ""])
def test_what_is_no_host_name_cannot_be_allowed(name):
    with pytest.raises(SkatError, match="cannot allow the host"):
        client_allowing(name)


def test_serve_answers_only_the_hosts_that_it_is_given():
    options = ["--port", "0", "--bot", "random", "--allow-host", "skat.example.org"]
    with subprocess.Popen(
        [sys.executable, "-m", "skat_env", "serve", *options], stdout=subprocess.PIPE
    ) as server:
        try:
            port = int(re.search(rb":(\d+)/", server.stdout.readline())[1])
            for host, status in (("skat.example.org", 200), ("other.example", 403), ("testserver", 403)):
                with closing(HTTPConnection("127.0.0.1", port)) as connection:
                    connection.request("GET", "/", headers={"host": host})
                    assert connection.getresponse().status == status
        finally:
            server.terminate()
