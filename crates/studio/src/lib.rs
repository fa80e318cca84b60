//! Situa's studio: a model edited and run in the browser.
