from rich import progress
from rich.console import Console
from rich.text import Text


class Bar(progress.Progress):
    """A progress bar on standard error, with the rate and the time left, that vanishes when done."""

    def __init__(self) -> None:
        super().__init__(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.MofNCompleteColumn(),
            _Rate(),
            progress.TimeRemainingColumn(),
            progress.TextColumn("left"),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )

    def show(self, task: str, done: int, total: int) -> None:
        if not self.tasks or self.tasks[0].description != task:
            for old in self.task_ids:
                self.remove_task(old)
            self.add_task(task, completed=done, total=total)
        self.update(self.task_ids[0], completed=done, total=total)


class _Rate(progress.ProgressColumn):
    def render(self, task: progress.Task) -> Text:
        return Text(f"{task.speed:,.1f}/s" if task.speed else "", style="progress.data.speed")
