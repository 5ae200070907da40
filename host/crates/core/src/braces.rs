//! `{name}` within a URL, a path or an argument.

use std::convert::Infallible;

pub fn names_in(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0))
}

/// Puts each name's value in its place. A name that has none stays as it is, and a value is never
/// searched for further names.
pub fn fill<T: AsRef<str>>(template: &str, mut value_of: impl FnMut(&str) -> Option<T>) -> String {
    let Ok(filled) = try_fill(template, |name, _| Ok::<_, Infallible>(value_of(name)));
    filled
}

/// As `fill`, but it stops at the first name that is an error. `value_of` is also given the text so far.
pub fn try_fill<T: AsRef<str>, E>(
    template: &str,
    mut value_of: impl FnMut(&str, &str) -> Result<Option<T>, E>,
) -> Result<String, E> {
    let mut pieces = template.split('{');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if let Some((name, rest)) = piece.split_once('}')
            && let Some(value) = value_of(name, &filled)?
        {
            filled.extend([value.as_ref(), rest]);
        } else {
            filled.extend(["{", piece]);
        }
    }
    Ok(filled)
}

#[cfg(test)]
mod tests {
    use super::{fill, names_in};

    #[test]
    fn a_value_is_not_searched_and_what_has_none_stays() {
        let value_of = |name: &str| (name == "a").then_some("{a}{b}");
        assert_eq!(fill("{a}/{b}/{{a}}/{a", value_of), "{a}{b}/{b}/{{a}{b}}/{a");
    }

    #[test]
    fn any_text_comes_back_when_each_name_stands_for_itself() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let text: String = (0..random.usize(..12)).map(|_| ['{', '}', 'a', 'é'][random.usize(..4)]).collect();
            assert_eq!(fill(&text, |name| Some(format!("{{{name}}}"))), text);
            let mut asked = Vec::new();
            let unfilled = fill(&text, |name| {
                asked.push(name.to_owned());
                None::<&str>
            });
            assert_eq!(unfilled, text);
            assert_eq!(asked, names_in(&text).collect::<Vec<_>>());
        }
    }
}
