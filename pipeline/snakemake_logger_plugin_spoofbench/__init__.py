"""Snakemake's log without its bookkeeping, for `--logger spoofbench`. Jobs report themselves."""

import re
import sys
from logging import WARNING, LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

BOOKKEEPING = (
    *(LogEvent.WORKFLOW_STARTED, LogEvent.RESOURCES_INFO),
    *(LogEvent.RUN_INFO, LogEvent.PROGRESS, LogEvent.GROUP_INFO),
    *(LogEvent.JOB_INFO, LogEvent.JOB_STARTED, LogEvent.JOB_FINISHED),
)
# These lines have no event. Snakemake's own log, under .snakemake/log, keeps them all.
ROUTINE_LINES = (
    *("Assuming unrestricted shared filesystem", "Building DAG of jobs", "Using shell:"),
    *("Complete log(s):", "Elapsed time:", "WorkflowError:\nAt least one job did not complete"),
)
LIMITS = {"TIMEOUT": "runtime=MINUTES", "OUT_OF_MEMORY": "mem_mb=MB"}
CLEAR_LINE = "\r\x1b[K"


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def filter(self, record: LogRecord) -> bool:
        """`quiet: [rules]` also hides why the cluster refused or ended a job."""
        return bool(_cluster_fault(record) or super().filter(record))

    def emit(self, record: LogRecord) -> None:
        settings = self.common_settings
        shows_all = settings.dryrun or settings.printshellcmds
        is_opening = vars(record).get("event") == LogEvent.WORKFLOW_STARTED
        is_shown = settings.verbose or _is_news(record) or (shows_all and not is_opening)
        if is_shown and (text := _cluster_fault(record) or self.format(record)):
            stream = sys.stdout if settings.stdout else sys.stderr
            # A terminal's last line shows the progress.
            print(f"{CLEAR_LINE if stream.isatty() else ''}{text}", file=stream, flush=True)


def _cluster_fault(record: LogRecord) -> str | None:
    """The executor's reason for a failed job, without the job's long list of inputs."""
    fields = vars(record)
    if fields.get("event") != LogEvent.JOB_ERROR or not (cause := fields["rule_msg"]):
        return None
    rule = fields["rule_name"]
    # What follows these words is the job's whole command line, or advice to read the logs.
    cause = re.split("--wrap|For further error details", cause)[0].strip()
    lines = [f"Error in rule {rule}: {cause}"]
    for status, resource in LIMITS.items():
        if status in cause:
            lines.append(f"Run again, and ask for more with --set-resources {rule}:{resource}.")
    return "\n  ".join([*lines, *(f"Log: {log}" for log in fields["log"])])


def _is_news(record: LogRecord) -> bool:
    fields = vars(record)
    is_routine = record.module == "job_scheduler" and record.levelno < WARNING
    is_routine |= record.getMessage().startswith(ROUTINE_LINES)
    # A job that fails says why itself, and Snakemake would only repeat its command line.
    is_repeated = fields.get("exception") == "RuleException"
    return not (fields.get("event") in BOOKKEEPING or is_routine or is_repeated)
