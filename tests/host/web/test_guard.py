"""Authentication, and the Host, Origin and size checks."""

import re

import pytest

from stillwatch_host.web.access.guard import MAX_BODY, MAX_QUERY
from stillwatch_host.web.access.rate_limit import MAX_PER_ADDRESS
from stillwatch_host.web.app import create_app, pages
from tests.host.web.sites import PUBLIC_NAME

AS_BROWSER = {"Accept": "text/html"}


@pytest.fixture(scope="module")
def password(site):
    return site.access.first_password()


def logged_in(site, password):
    browser = site.client()
    assert browser.post("/login", data={"password": password}).status_code == 303
    return browser


def test_every_route_and_file_is_guarded_but_the_login_and_healthz(site):
    described = create_app(site.recorder, access=None).openapi()["paths"]
    requests = [(method, path) for path, methods in described.items() for method in methods]
    files = [f"/static/{file.relative_to(pages.STATIC)}" for file in pages.STATIC.rglob("*.*")]
    others = ["/login", "/healthz", "/api/openapi.json", "/api/session", "/unknown", "/login/", "//api/events"]
    requests += [("GET", path) for path in [*pages.VIEWS, *files, *others]] + [("POST", "/logout")]
    assert len(described) > 20

    def status(method, path):
        return site.stranger.request(method, site.url + re.sub(r"\{\w+\}", "x", path)).status_code

    of_the_login = {"/login", "/static/logo.svg", "/static/styles/base.css", "/static/styles/login.css"}
    assert {path for method, path in requests if status(method, path) != 401} == {"/healthz", *of_the_login}


def test_a_browser_is_sent_to_the_login_and_back(site, password):
    browser = site.client()
    login = browser.get("/events?mark=real", headers=AS_BROWSER).headers["location"]
    response = browser.post(login, data={"password": f" {password}\n"})
    assert response.headers["location"] == "/events?mark=real"
    assert {"HttpOnly", "SameSite=lax"} <= set(response.headers["set-cookie"].split("; "))
    assert browser.get("/api/events").status_code == 200


@pytest.mark.parametrize("elsewhere", ["//elsewhere.invalid", "https://elsewhere.invalid", "/\\elsewhere.invalid"])
def test_the_login_leads_to_no_other_site(site, password, elsewhere):
    response = site.client().post("/login", params={"next": elsewhere}, data={"password": password})
    assert response.headers["location"] == "/"


def test_behind_https_the_cookie_is_secure(site, password):
    headers = {"Origin": f"https://{PUBLIC_NAME}"}
    assert "Secure" in site.client().post("/login", data={"password": password}, headers=headers).headers["set-cookie"]


def test_logging_out_ends_the_session_and_its_stream(site, password):
    browser, copy = logged_in(site, password), site.client()
    copy.cookies.update(browser.cookies)
    with site.stream(copy) as messages:
        next(messages)
        browser.post("/logout")
        list(messages)
    assert copy.get("/api/events").status_code == 401
    assert copy.post("/logout", headers=AS_BROWSER).headers["location"] == "/login"


def test_logins_are_rate_limited_and_those_logged_in_stay_so(own_site):
    password = own_site.access.first_password()
    browser = logged_in(own_site, password)
    guesses = [*map(str, range(MAX_PER_ADDRESS)), password]
    answers = [own_site.stranger.post("/login", data={"password": guess}) for guess in guesses]
    assert [answer.status_code for answer in answers] == [401] * MAX_PER_ADDRESS + [429]
    assert 0 < int(answers[-1].headers["retry-after"]) <= 60
    assert browser.get("/api/events").status_code == 200


def test_damaged_credentials_let_no_one_in(own_site):
    (own_site.store.folder / "access.json").write_text("{")
    assert own_site.api.get("/api/events").status_code == 503
    assert own_site.stranger.post("/login", data={"password": ""}).status_code == 503


def test_a_token_can_be_read_only_and_revoked(site):
    token = site.access.add_token("viewer", read_only=True)
    viewer = site.client(token)
    assert viewer.get("/api/events").status_code == 200
    assert site.stranger.get("/api/events", auth=("anyone", token)).status_code == 200
    assert viewer.delete("/api/events/x").status_code == 403
    site.access.remove_token("viewer")
    assert viewer.get("/api/events").status_code == 401


@pytest.mark.parametrize("header", [b"Bearer", b"Bearer sw_0", b"Basic", b"Basic !", b"Basic /w==", b"Basic \xff"])
def test_malformed_credentials_are_refused(site, header):
    assert site.stranger.get("/api/events", headers={b"Authorization": header}).status_code == 401


@pytest.mark.parametrize(
    ("host", "status"),
    [
        *[(host, 200) for host in ("localhost:8480", "[::1]:8480", "192.0.2.7", "pi.local", PUBLIC_NAME.upper())],
        *[(host, 421) for host in ("elsewhere.invalid", f"{PUBLIC_NAME}.invalid", "localhost.invalid", "[", "")],
    ],
)
def test_only_its_own_names_are_answered(site, host, status):
    assert site.api.get("/api/events", headers={"Host": host}).status_code == status


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://elsewhere.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
    ids=str,
)
def test_other_sites_can_change_nothing(site, headers):
    assert site.api.delete("/api/events/x", headers=headers).status_code == 403
    assert site.stranger.post("/login", headers=headers).status_code == 403
    assert site.api.delete("/api/events/x", headers={"Origin": site.url}).status_code == 404


def test_large_requests_are_refused_unread(site):
    assert site.client().post("/login", content=b"x" * (MAX_BODY + 1)).status_code == 413
    assert site.client().post("/login", content=iter([b"x"])).status_code == 411
    assert site.api.get("/api/events", params={"camera": "x" * MAX_QUERY}).status_code == 414


def test_static_files_end_at_their_folder(site):
    assert site.api.get("/static/%2e%2e/pages.py").status_code == 404


def test_pages_may_load_nothing_from_elsewhere(site):
    for response in (site.api.get("/"), site.stranger.get("/login")):
        policy = response.headers["content-security-policy"]
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
        assert response.headers["cache-control"] == "no-store"
