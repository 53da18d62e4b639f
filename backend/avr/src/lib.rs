//! The AVR target of spillc.
