//! The strict machines that spillcheck runs binaries on.
