//! Situa's language server.
