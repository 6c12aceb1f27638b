"""How much evidence should I buy before I decide?"""
