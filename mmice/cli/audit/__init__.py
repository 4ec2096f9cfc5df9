"""The commands of audits. `terminal` is slow to import, so they wait until they print."""

from mmice.cli.audit import run, use

COMMANDS = [*run.COMMANDS, *use.COMMANDS]
