"""`--save` and `--export`."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from meu.cli.jobs import Job


class RuleFiles(NamedTuple):
    save: str | None
    export: str | None
    up_to: int | None

    def check(self, jobs: Sequence[Job], rules: Collection[str]) -> None:
        """Refuse what is bound to fail, before a long solve."""
        if self.export is None and self.up_to is not None:
            raise ValueError("--up-to goes with --export")
        paths = [Path(x).expanduser() for x in (self.save, self.export) if x is not None]
        if not paths:
            return
        if len(jobs) > 1:
            raise ValueError(f"--save and --export take one problem, got {len(jobs)}")
        (job,) = jobs
        if job.kind == "table":
            raise ValueError("this problem has no optimal stopping rule to save or export")
        if "sequential" not in rules:
            raise ValueError("--save and --export write the optimal rule; add --only sequential")
        if self.export is not None and paths[-1].suffix.lower() not in (".csv", ".json"):
            raise ValueError(f"--export must end in .csv or .json, got {self.export!r}")
        named = [*paths, *([Path(job.file)] if job.file else [])]
        if len({path.resolve() for path in named}) < len(named):
            raise ValueError("the problem file, --save and --export must be different files")
        for path in paths:
            if not path.parent.is_dir():
                raise ValueError(f"cannot write {str(path)!r}: its folder does not exist")

    def write(self, policy: Any) -> None:
        try:
            if self.save is not None:
                policy.save(self.save)
            if self.export is not None:
                policy.export(self.export, self.up_to)
        except OSError as error:
            raise ValueError(f"cannot write the rule: {error}") from None
