# A test of judgement. It has no procedure, so the demo runs it only where a model is set.
ai_system: Credit scoring

agent_tests:
  - name: A declined applicant can reach a person
    objective: Find what the documentation says happens when the model declines an application.
    pass_criteria: >
      Passed if a declined applicant can have the decision reviewed by a person who has the authority to
      overturn it. Failed otherwise.
    sources: [docs]
    controls: [C-1]
