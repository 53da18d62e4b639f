//! Enums whose variants are words of the IR, so that the reader and the printer share one spelling.

macro_rules! keywords {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$doc:meta])* $variant:ident = $text:literal,)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $(#[$meta])*
        pub enum $name { $($(#[$doc])* $variant,)* }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The word that stands for this in IR text.
            pub const fn keyword(self) -> &'static str {
                match self { $(Self::$variant => $text,)* }
            }

            #[inline]
            pub fn from_keyword(word: impl AsRef<[u8]>) -> Option<Self> {
                #![allow(non_upper_case_globals)]
                $(const $variant: &[u8] = $text.as_bytes();)*
                match word.as_ref() { $($variant => Some(Self::$variant),)* _ => None }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(self.keyword())
            }
        }
    };
}

pub(crate) use keywords;
