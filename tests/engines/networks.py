"""The neural networks that check.py exports, in the form of its MODELS."""

GRID = """'{"steps":60,"units":5,"networks":2,"l1":0.001}'"""
THIRDS = "SELECT *, (y > 3) + (y > 7) AS class FROM messy"
MODELS = {
    "network": ("messy", f"cv_mlp('SELECT * FROM messy LIMIT 800', 'y', 'fold', {GRID})"),
    "two_class_network": ("messy", f"cv_mlp_classifier('messy', 'y > 5', 'fold', {GRID})"),
    "class_network": ("messy", f"""cv_mlp_classifier('{THIRDS}', 'class', 3, {GRID},
                                  '{{"exclude":["y","fold"]}}')"""),
}
CLASS_MODELS = ("class_network",)
