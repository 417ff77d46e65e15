"""What a call in a provider's batch costs, as a share of its usual price, where no list says."""

BATCH_RATE = 0.5
