"""Policy files and exports; see docs/policy-format.md and docs/saving.md."""
