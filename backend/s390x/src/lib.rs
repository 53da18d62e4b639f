//! The s390x target of spillc.
