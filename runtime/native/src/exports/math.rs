//! Mathematics, from the one library that every target and the constant folder use.

macro_rules! export {
    ($($name:ident = $function:ident($($parameter:ident),*);)*) => {$(
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($parameter: f64),*) -> f64 {
            libm::$function($($parameter),*)
        }
    )*};
}

export! {
    larva_math_fmod = fmod(x, y);
    larva_math_sin = sin(x);
    larva_math_cos = cos(x);
    larva_math_tan = tan(x);
    larva_math_asin = asin(x);
    larva_math_acos = acos(x);
    larva_math_atan = atan(x);
    larva_math_atan2 = atan2(y, x);
    larva_math_exp = exp(x);
    larva_math_log = log(x);
    larva_math_log10 = log10(x);
    larva_math_pow = pow(x, y);
}
