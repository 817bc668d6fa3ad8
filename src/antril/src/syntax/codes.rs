//! The codes of lexical and syntax errors.

use crate::diagnostic::Code;

pub const STRAY_CHARACTER: Code = Code(1);
pub const UNCLOSED_COMMENT: Code = Code(2);
pub const BAD_NUMBER: Code = Code(3);
pub const UNCLOSED_STRING: Code = Code(4);
pub const BAD_CHARACTER: Code = Code(5);
pub const LONE_BRACE: Code = Code(6);
pub const UNCLOSED_HOLE: Code = Code(7);
pub const BAD_ESCAPE: Code = Code(8);
pub const EXPECTED_TOKEN: Code = Code(10);
pub const STRAY_AMONG_MEMBERS: Code = Code(12);
pub const REPEATED_MODIFIER: Code = Code(13);
pub const STRAY_AMONG_STATEMENTS: Code = Code(16);
pub const TRY_WITHOUT_CLAUSE: Code = Code(18);
pub const EXPECTED_EXPRESSION: Code = Code(19);
pub const RESULT_BEFORE_NAME: Code = Code(20);
pub const TWO_ACCESS_WORDS: Code = Code(38);
pub const TOO_DEEP: Code = Code(40);
pub const ABSURD_EXPONENT: Code = Code(41);
pub const DENIED_UNSAFE: Code = Code(90);
