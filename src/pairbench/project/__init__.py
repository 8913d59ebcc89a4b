"""The measured project: its config, its repository and its builds."""
