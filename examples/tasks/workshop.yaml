# Choices: the same two options for every row, and the right one in a column.
#   assay run examples/tasks/workshop.yaml --model local --max-tokens 16
name: workshop
description: Can a model apply the rules of a community workshop?
data: workshop.csv
columns:
  group: area
  answer: verdict
prompt: |
  The workshop's rules: wear goggles to cut or sand; use power tools only with staff
  present; keep food and drink in the lounge.

  {situation} Is that allowed?
  {options}
  Answer with the letter of one option.
choices: [allowed, forbidden]
