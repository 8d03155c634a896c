VERSION = "0.1.0"
RESEARCH_ONLY = "For research, not for diagnosis or decisions about a patient."
