def test_the_commands_take_a_period_and_warn_where_no_run_tested_it(shell):
    job = {"name": "Close", "schedule": "monthly", "tests": ["AT-1"], "period": "the previous month"}
    shell.manifest(jobs=[job])
    shell("run", shell.project, expect=1)
    assert [one["data"]["plan"]["period"] for one in shell.events() if "plan" in one["data"]] == ["previous_month"]
    export = ("export", "runs", "q3.csv", "--ai-system", "Credit scoring", "--period")
    assert "holds no run. No run tested 2025-Q3." in shell(*export, "2025-q3").stderr
    assert "2026-07-01..2026-09-30" in shell(*export, "summer", expect=2).stderr
    assert "holds no run" in shell("audit", "export", "q3.zip", "--period", "2025-Q3").stderr
    verified = shell("audit", "verify", "q3.zip")
    assert "For the period 2025-Q3" in verified.stdout and "holds no run" in verified.stderr
