# An invented credit-scoring system. Each test has a procedure, so it runs without a model.
ai_system: Credit scoring

sources:
  - {name: docs, kind: folder, path: docs}
  - {name: tickets, kind: folder, path: tickets, empty_values: ["?", Unassigned]}
  - {name: logs, kind: folder, path: logs}

controls:
  - {code: C-1, name: The model is documented, status: executed}
  - {code: C-2, name: Incidents are owned, status: executed}
  - {code: C-3, name: Access is limited to approved regions, status: executed}

requirements:
  - {code: R-1, name: Technical documentation, controls: [C-1], status: fulfilled}
  - {code: R-2, name: Post-market monitoring, controls: [C-2], status: fulfilled}
  - {code: R-3, name: Cybersecurity, controls: [C-3], status: fulfilled}

agent_tests:
  - name: The model card has its required sections
    objective: Find the sections of the model card, for @C-1.
    pass_criteria: >
      Passed if the model card has the sections Intended use, Training data, Evaluation and Limitations,
      each with text, and no placeholder. Failed otherwise.
    sources: [docs]
    controls: [C-1]
    strict: true
    procedure:
      - criterion: Each required section is there, with text under it
        evidence:
          - {kind: search, path: docs/MODEL_CARD.md, pattern: '^## Intended use\n+[^#\s]', expect: every}
          - {kind: search, path: docs/MODEL_CARD.md, pattern: '^## Training data\n+[^#\s]', expect: every}
          - {kind: search, path: docs/MODEL_CARD.md, pattern: '^## Evaluation\n+[^#\s]', expect: every}
          - {kind: search, path: docs/MODEL_CARD.md, pattern: '^## Limitations\n+[^#\s]', expect: every}
      - criterion: No placeholder is left
        evidence:
          - {kind: search, path: docs/MODEL_CARD.md, pattern: '(?i)\b(tbd|to-?do|information needed)\b', expect: none}

  - name: Every incident has an owner
    objective: Find the incidents and their owners, for @C-2.
    pass_criteria: Passed if every incident has an owner. Failed otherwise.
    sources: [tickets]
    controls: [C-2]
    strict: true
    procedure:
      - criterion: Every incident has an owner
        evidence:
          - {kind: every, rows: 'select * from "tickets/incidents.csv"', holds: owner is not null, key: [id]}

  - name: All logins come from approved regions
    objective: Find the region of each successful login, for @C-3.
    pass_criteria: Passed if every successful login comes from eu-central-1 or eu-west-1. Failed otherwise.
    sources: [logs]
    controls: [C-3]
    strict: true
    procedure:
      - criterion: Each login's result is a known one
        guard: true
        evidence:
          - {kind: every, rows: 'select * from "logs/*.jsonl"', holds: "result in ('success', 'denied')"}
      - criterion: Every successful login comes from an approved region
        evidence:
          - kind: every
            rows: select * from "logs/*.jsonl" where result = 'success'
            holds: region in ('eu-central-1', 'eu-west-1')
