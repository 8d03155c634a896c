"""The web app: screens over the commands and a results folder. It holds no statistics."""
