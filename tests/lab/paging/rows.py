"""What is played, when, and what lagprobe must say of it. Play.java maps each group to a scene."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """Times are in seconds, from the first start of `serve`."""

    scale: float  # of the scenes' own durations
    fault_at: int
    restart_at: int
    down_for: int
    end_at: int
    page_within: int
    recover_within: int
    check_every: int
    check_flags: tuple[str, ...] = ()
    serve_flags: tuple[str, ...] = ()


FULL = Form(
    scale=1,
    fault_at=70,
    restart_at=500,
    down_for=20,
    end_at=930,
    page_within=360,
    recover_within=240,
    check_every=30,
)
# Either form allows a minute beyond the stall time, since the rules' waits cannot be scaled.
SHORT = Form(
    scale=0.1,
    fault_at=15,
    restart_at=100,
    down_for=10,
    end_at=170,
    page_within=90,
    recover_within=60,
    check_every=5,
    check_flags=("--stall-after", "30s"),
    serve_flags=("--stall-after", "30s", "--interval", "2s", "--alert-after", "10s"),
)


@dataclass(frozen=True)
class Row:
    group: str
    # "page" is WARNING or CRITICAL, and "warn" is WARNING only.
    must: str
    # The scene's event from which time counts. A row is not scored without it.
    since: str = "start"
    # The earliest and latest time for the page, if not from the event to the form's `page_within`.
    between: tuple[int, int] | None = None
    names: str | None = None  # the code of a finding that must give the cause
    never: str | None = None  # a health or a finding's code that must not be shown
    # From this event to `since` the lag cannot be known, and a round may say so. It may not post.
    unknown_from: str | None = None
    catches_up: bool = False
    recovers: bool = False
    only_full: bool = False  # timers that no flag shortens decide it


ROWS = (
    Row("pinned", "page", "fault"),
    Row("stuck-at-start", "page"),
    Row("recovers", "page", recovers=True),
    Row("exits", "page", "fault"),
    Row("crash-loop", "page", "fault"),
    Row("never-commits", "warn"),
    Row("storm-pinned", "page", "fault"),
    Row("job-dead", "page", "fault"),
    Row("unread", "warn", "fault"),
    Row("unread-by-job", "warn", "fault"),
    Row("slow", "warn", "fault", between=(600, 690), only_full=True),
    Row("blocked", "page", "fault", names="blocked-by-transaction"),
    Row("cannot-start", "page", "fault", names="commit-pending"),
    Row("marker-then-stuck", "page", "fault"),
    Row("batch-missed", "page", "last-run", between=(180, 540), only_full=True),
    Row("marker", "silent"),
    Row("marker-at-start", "silent"),
    Row("marker-expired", "silent", "expired", never="commit-before-log-start"),
    Row("batch", "silent", only_full=True),
    Row("batch-seldom", "silent", only_full=True),
    Row("pauses", "silent", "turn", catches_up=True),
    Row("old-times", "silent"),
    Row("recreated", "silent", "recreated", never="rewound", unknown_from="deleting"),
    Row("steady", "silent"),
    Row("steady-modern", "silent"),
    Row("checkpoints", "silent"),
    Row("quiet", "silent"),
    Row("abandoned", "silent"),
    Row("rolling-deploy", "silent"),
)
