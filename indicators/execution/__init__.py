"""How the agent worked."""
