"""The web app. Its pages hold no state: all work is in folders that the commands read too."""
