"""Reviews of Controls, and the evidence that they rest on."""
