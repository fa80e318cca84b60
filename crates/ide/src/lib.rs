//! What an editor asks about a model's text, with no protocol.
