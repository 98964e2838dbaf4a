//! The limit on nesting. The TOML parser bounds brackets and dotted keys each, but not their product.

use toml_parser::lexer::TokenKind::*;

/// The format itself goes 6 deep.
pub(super) const DEEPEST: usize = 32;

/// Where `text` goes past [`DEEPEST`], if it does. This only counts tokens, so it needs no stack.
pub(super) fn too_deep_at(text: &str) -> Option<usize> {
    // For each open bracket, the token that closes it and the depth just inside it.
    let (mut open, mut depth) = (Vec::new(), 0);
    for token in toml_parser::Source::new(text).lex() {
        match (token.kind(), open.last().copied()) {
            (Dot, _) => depth += 1,
            (kind @ (LeftSquareBracket | LeftCurlyBracket), _) => {
                depth += 1;
                open.push((if kind == LeftSquareBracket { RightSquareBracket } else { RightCurlyBracket }, depth));
            }
            (kind, Some((closer, inside))) if kind == closer => {
                open.pop();
                depth = inside - 1;
            }
            (Comma, Some((_, inside))) => depth = inside,
            (Newline, None) => depth = 0,
            _ => {}
        }
        if depth > DEEPEST {
            return Some(token.span().start());
        }
    }
    None
}
