"""pairbench and its pairs, measured against their peers."""
