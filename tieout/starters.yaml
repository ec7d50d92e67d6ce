# Narrow tests on what the EU AI Act (Regulation (EU) 2024/1689) asks the provider of a high-risk AI system to keep.
documentation:
  article: 11
  control: The technical documentation describes the system
  name: The technical documentation identifies the system
  objective: Find the technical documentation in force. Note the system's intended purpose, its provider and its version.
  pass_criteria: >-
    Passed if the documentation states the intended purpose, names the provider, and gives the version that it
    describes. A placeholder or an empty heading states nothing. Failed otherwise.
risks:
  article: 9
  control: Known risks are treated
  name: Each listed risk has a measure and an owner
  objective: Find the risk register. For each risk, note its mitigating measure and who owns it.
  pass_criteria: Passed if every risk in the register has both a measure and an owner. Failed otherwise.
data:
  article: 10
  control: Data sets are documented
  name: Each data set has its origin and a check for bias
  objective: >-
    Find the description of the training, validation and test data. For each data set, note where it came from and
    whether it was examined for bias.
  pass_criteria: >-
    Passed if every data set has its origin stated, and the result of an examination for bias. An examination that
    is only planned does not count. Failed otherwise.
log-fields:
  article: 12
  control: Each decision is logged
  name: Each logged decision has a time and a model version
  objective: Find the log of the system's decisions. Note which fields hold the time and the version of the model.
  pass_criteria: Passed if every record of a decision has both a time and a model version. Failed otherwise.
log-retention:
  article: 19
  control: Logs are kept long enough
  name: Logs are kept for at least six months
  objective: Find the configuration or policy that sets how long the system's own logs are kept, and note each period.
  pass_criteria: >-
    Passed if a period is set, and every period for these logs is at least six months. Failed otherwise.
instructions:
  article: 13
  control: Deployers are told the system's limits
  name: The instructions for use give limitations and a contact
  objective: Find the instructions for use. Note the provider's contact details, and each stated limitation.
  pass_criteria: >-
    Passed if the instructions give a way to contact the provider, and at least one specific limitation of the
    system's performance. Failed otherwise.
oversight:
  article: 14
  control: A person can intervene
  name: It is written down who can override and stop the system
  objective: Find the procedure for human oversight. Note who may override an output, and how the system is stopped.
  pass_criteria: >-
    Passed if an approved procedure names a role that may override an output, and gives the steps that stop the
    system. A draft does not count. Failed otherwise.
accuracy:
  article: 15
  control: Accuracy is declared
  name: The instructions for use declare the accuracy
  objective: Find the instructions for use. Note each accuracy metric in them, and its value.
  pass_criteria: Passed if they name at least one accuracy metric with its value. Failed otherwise.
monitoring:
  article: 72
  control: The system is monitored after release
  name: The monitoring plan says what is measured, how often and by whom
  objective: Find the post-market monitoring plan. For each indicator, note how often it is looked at, and by which role.
  pass_criteria: >-
    Passed if the plan lists at least one indicator, and each has a frequency and a responsible role. Failed otherwise.
incidents:
  article: 73
  control: Serious incidents are reported in time
  name: Each serious incident was reported within 15 days
  objective: >-
    Find the incident register. For each incident that is marked serious, note when it became known, and when it was
    reported to the authority. Some kinds of incident have a shorter deadline, which this test does not cover.
  pass_criteria: >-
    Passed if every incident in the register is not serious, or was reported at most 15 days after it became known,
    or became known at most 15 days ago. Failed otherwise.
