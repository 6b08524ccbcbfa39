from gcn_runner import console


def test_long_work_off_a_terminal_says_how_long_is_left(monkeypatch):
    clock = [0.0]
    monkeypatch.setattr(console, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    with console.transcript() as lines, console.progress("mnist chebnet", 100) as advance:
        for _ in range(10):
            clock[0] += 30
            advance(5)
    assert [line.partition("INFO ")[2] for line in lines] == [
        "mnist chebnet: 10% done, with about 9 min left.\n",
        "mnist chebnet: 30% done, with about 7 min left.\n",
        "mnist chebnet: 50% done, with about 5 min left.\n",
    ]
