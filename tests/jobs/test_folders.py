"""What a killed job leaves behind."""

from gcn_runner.jobs.folders import occupied


def test_leftovers_go_but_trials_and_the_work_of_a_live_job_stay(tmp_path):
    def names():
        return {path.name for path in tmp_path.iterdir()}

    with occupied(tmp_path) as first:
        (tmp_path / ".0123abcd.part").mkdir()
        for name in (".0123abcd.part/history.csv", ".trials-1.json", ".summary.csv.0123abcd.part", ".dead.busy"):
            (tmp_path / name).touch()
        with occupied(tmp_path) as second:
            assert first and not second and ".0123abcd.part" in names()
    with occupied(tmp_path) as third:
        assert third
    assert names() == {".trials-1.json"}
