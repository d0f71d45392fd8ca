import pytest

from mdcore.jobs import access


@pytest.mark.parametrize(
    ("bound_to", "headers", "local"),
    [
        ("127.0.0.1", {"Host": "127.0.0.1:8501", "Origin": "http://127.0.0.1:8501"}, True),
        ("::1", {"Host": "[::1]:8501"}, True),
        ("localhost", {"Host": "LOCALHOST"}, True),
        ("0.0.0.0", {"Host": "localhost"}, False),
        (None, {}, False),
        ("127.0.0.1", {"Host": "127.0.0.1", "X-Forwarded-For": "192.0.2.1"}, False),
        ("127.0.0.1", {"Host": "127.0.0.1", "Origin": "https://class.example"}, False),
        ("127.0.0.1", {"Host": "class.example"}, False),
        ("127.0.0.1", {"Host": "["}, False),
    ],
)
def test_who_is_local(bound_to, headers, local):
    assert access.is_local(bound_to, headers) == local


def test_attempts_are_limited_for_each_address_and_for_all(monkeypatch):
    gate, clock = access.Gate(), [0.0]
    monkeypatch.setattr(access.time, "monotonic", lambda: clock[0])
    monkeypatch.setenv("MDCORE_PASSWORD", "pässword")

    def answer(attempt, address):
        try:
            return gate.check(attempt, address) or "in"
        except ValueError as error:
            return "wait" if "Too many" in str(error) else "wrong"

    assert [answer("guess", "a") for _ in range(6)] == ["wrong"] * 5 + ["wait"]
    assert (answer("pässword", "a"), answer("pässword", "b")) == ("wait", "in")
    assert [answer("guess", str(n)) for n in range(16)] == ["wrong"] * 15 + ["wait"]
    clock[0] += 61
    assert answer("pässword", "a") == "in"
    monkeypatch.setenv("MDCORE_PASSWORD", "")
    assert answer("", "a") == "wrong"
