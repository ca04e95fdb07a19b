"""One controller per concern. Each joins the session and the keymap to some widgets."""
