//! A test double of Epic's SDK. It exports the functions that the provider loads, and aborts the
//! process on a call that breaks a rule in the bindings' documentation.
//!
//! It is one process's service, written from that documentation alone: platforms with the same
//! deployment id see each other. A user's id is made from the name. The client secret `wrong`
//! fails every sign-in. With `unlucky`, the first creation and update of a lobby fail, and it is then lost.
//! With `throttled`, a search is refused as one too many, and another within 5 s aborts. A packet or
//! an acceptance without forced relays aborts too, since it would give away the player's address.
//! The Developer Authentication Tool is at `localhost:6547`.

#![allow(unsafe_code, non_snake_case, reason = "it stands in for a C library")]

/// Exports functions whose signatures are checked against the bindings. Their bodies trust the
/// caller's pointers, as the SDK does, once `checked` has found them not null.
macro_rules! exports {
    ($(fn $name:ident($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)? $body:block)*) => {$(
        #[unsafe(no_mangle)]
        #[allow(unsafe_op_in_unsafe_fn, reason = "see `exports`")]
        unsafe extern "C" fn $name($($argument: $type),*) $(-> $result)? $body
        const _: unsafe extern "C" fn($($type),*) $(-> $result)? = eos_sys::$name;
    )*};
}

/// The options behind a pointer, which must be of this version.
macro_rules! checked {
    ($options:expr, $version:ident) => {{
        let options = $options.as_ref().expect(stringify!($version));
        assert_eq!(options.ApiVersion, $version as i32, stringify!($version));
        options
    }};
}

mod lobby;
mod p2p;
mod platform;
mod world;
