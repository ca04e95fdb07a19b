"""Front ends without a screen. Nothing here may import Textual."""
