//! The passes that all targets of spillc share.
