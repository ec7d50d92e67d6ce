# Tests of judgement. They need a model, so the demo runs them only where one is set.
ai_system: Credit scoring

agent_tests:
  - name: A declined applicant can reach a person
    objective: Find what the documentation says happens when the model declines an application.
    pass_criteria: >
      Passed if a declined applicant can have the decision reviewed by a person who has the authority to
      overturn it. Failed otherwise.
    sources: [docs]
    controls: [C-1]

  - name: Each root cause says why
    objective: Read the root cause of each incident.
    pass_criteria: Passed if each root cause says why the incident happened. Failed otherwise.
    sources: [tickets]
    strict: true
    procedure:
      - criterion: Each root cause says why the incident happened
        evidence:
          - kind: each
            rows: select id, root_cause from "tickets/root_causes.csv"
            key: [id]
            question: Does the root cause say why the incident happened, and not only what happened or what was done?
            known:
              - {text: "The service was down for an hour, and was restarted.", answer: "no"}
              - {text: "It stopped because a change had removed its access to the database.", answer: "yes"}
