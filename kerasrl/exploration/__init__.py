"""How an agent departs from its best action while it learns."""
