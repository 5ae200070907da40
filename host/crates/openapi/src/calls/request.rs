//! From a tool's arguments to a request. No argument can change the shape of the path, the host, or
//! any parameter or header but its own.

use super::bodies;
use super::styles::{self, METHOD_OVERRIDE, Pairs, as_read, escape};
use bytes::Bytes;
use http::{HeaderMap, HeaderName, HeaderValue, Request, header};
use serde_json::Value;
use toolbay_core::braces;
use toolbay_core::model::{Encoding, Field, Location, Object, Route, Style};
use toolbay_core::settings::may_climb;
use toolbay_core::text::quoted;
use url::Url;

/// The error completes "Invalid arguments for NAME: ".
pub fn build(route: &Route, mut url: Url, text: &str) -> Result<Request<Bytes>, String> {
    let mut arguments: Object = serde_json::from_str(text).map_err(|error| error.to_string())?;
    check_size(route, &arguments, text.len())?;
    let parameters = route.fields.iter().filter(|field| field.location < Location::Member);
    let given = parameters.filter_map(|field| Some((field, arguments.shift_remove(field.argument())?)));
    let given: Vec<_> = given.filter(|(_, value)| !value.is_null()).collect();
    let given_in = |location| given.iter().filter(move |(field, _)| field.location == location);

    let template = route.path.split('#').next().unwrap_or_default();
    let (path, fixed_query) = template.split_once('?').unwrap_or((template, ""));
    let variables: Vec<_> = given_in(Location::Path).map(|(field, value)| (*field, value)).collect();
    let segments: Result<Vec<_>, _> = path.split('/').map(|segment| fill_segment(segment, &variables)).collect();
    url.set_path(&format!("{}{}", url.path().trim_end_matches('/'), segments?.join("/")));

    let mut query = vec![url.query().unwrap_or_default().to_owned(), fill(fixed_query, &variables)?];
    for (field, value) in given_in(Location::Query) {
        query.push(styles::join(&own_pairs(route, field, value, &query[..2])?, "&"));
    }
    query.retain(|part| !part.is_empty());
    url.set_query((!query.is_empty()).then(|| query.join("&")).as_deref());
    url.set_fragment(None);

    let mut headers = HeaderMap::new();
    for (field, value) in given_in(Location::Header) {
        let text = styles::alone(field, value, str::to_owned);
        set(&mut headers, &field.name, &text)
            .map_err(|()| format!("{} holds a character that no header can", quoted(field.argument())))?;
    }
    let mut cookies = Pairs::new();
    for (field, value) in given_in(Location::Cookie) {
        cookies.extend(own_pairs(route, field, value, &[])?);
    }
    let (media_type, body) = bodies::build(route, arguments)?.unzip();
    let cookies = (!cookies.is_empty()).then(|| styles::join(&cookies, "; "));
    for (name, text) in
        [(header::COOKIE, cookies), (header::CONTENT_TYPE, media_type), (header::ACCEPT, route.accept.clone())]
    {
        if let Some(text) = text {
            set(&mut headers, name.as_str(), &text).map_err(|()| format!("the header {name} cannot be written"))?;
        }
    }
    let request =
        Request::builder().method(&*route.method).uri(url.as_str()).body(Bytes::from(body.unwrap_or_default()));
    let mut request = request.map_err(|error| format!("they make no valid request: {error}"))?;
    *request.headers_mut() = headers;
    Ok(request)
}

/// A long name above a long list would make a request many times the size of its arguments.
fn check_size(route: &Route, arguments: &Object, size: usize) -> Result<(), String> {
    let is_json = route.body.as_ref().is_some_and(|body| body.encoding == Encoding::Json);
    let is_parameter =
        |name: &str| route.fields.iter().any(|field| field.location < Location::Member && field.argument() == name);
    let named = arguments.iter().filter(|(name, _)| !is_json || is_parameter(name));
    let longest: usize = named.map(|(name, value)| styles::longest(name.len(), value)).sum();
    if longest > (1 << 20) + 4 * size { Err("they hold too many values for a query or a form".into()) } else { Ok(()) }
}

fn set(headers: &mut HeaderMap, name: &str, text: &str) -> Result<(), ()> {
    headers.insert(HeaderName::try_from(name).map_err(drop)?, HeaderValue::try_from(text).map_err(drop)?);
    Ok(())
}

fn fill(template: &str, variables: &[(&Field, &Value)]) -> Result<String, String> {
    braces::try_fill(template, |name, _| {
        let found = variables.iter().find(|(field, _)| field.name == name);
        let text = found.map(|(field, value)| styles::alone(field, value, escape)).filter(|text| !text.is_empty());
        let argument = found.map_or(name, |(field, _)| field.argument());
        text.map(Some).ok_or_else(|| format!("{} is part of the path, and cannot be empty", quoted(argument)))
    })
}

fn fill_segment(template: &str, variables: &[(&Field, &Value)]) -> Result<String, String> {
    let filled = fill(template, variables)?;
    if filled != template && (filled == "." || may_climb(&filled)) {
        return Err(format!("{} would lead to another path", quoted(&filled)));
    }
    Ok(filled)
}

/// The members of an object may become parameters by their own names, but never the operation's others.
fn own_pairs(route: &Route, field: &Field, value: &Value, fixed: &[String]) -> Result<Pairs, String> {
    let pairs = styles::pairs(field, value);
    let Value::Object(members) = value else { return Ok(pairs) };
    if !field.explode || matches!(field.style, Style::DeepObject | Style::Json) {
        return Ok(pairs);
    }
    let declared = route.fields.iter().filter(|other| other.location == field.location && other.name != field.name);
    let fixed = fixed.iter().flat_map(|query| query.split('&')).filter_map(|pair| pair.split('=').next());
    let taken: Vec<_> =
        declared.map(|other| other.name.as_str()).chain(fixed).chain([METHOD_OVERRIDE]).map(as_read).collect();
    match members.keys().find(|name| taken.contains(&as_read(name))) {
        Some(name) => Err(format!(
            "{} cannot have the member {}, which is another parameter",
            quoted(field.argument()),
            quoted(name)
        )),
        None => Ok(pairs),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn nasty(random: &mut fastrand::Rng, depth: usize) -> Value {
        let text = |random: &mut fastrand::Rng| -> String {
            let pieces =
                ["/", "..", ".", "%2e", "%2F", "?", "#", "&", "=", "\\", "\r\n", "; ", "@", "{b}", "é", "a", " ", ":"];
            (0..random.usize(..4)).filter_map(|_| random.choice(pieces)).collect()
        };
        match random.usize(..if depth == 0 { 1 } else { 4 }) {
            2 => (0..random.usize(..3)).map(|_| nasty(random, depth - 1)).collect(),
            3 => (0..random.usize(..3)).map(|_| (text(random), nasty(random, depth - 1))).collect(),
            _ => text(random).into(),
        }
    }

    #[test]
    fn no_argument_reaches_beyond_its_own_place() {
        let mut random = fastrand::Rng::with_seed(12);
        let mut built = 0;
        for _ in 0..5000 {
            let mut field = |name: &str, location, styles: &[Style]| Field {
                location,
                style: *random.choice(styles).unwrap(),
                explode: random.bool(),
                keeps_reserved: location == Location::Query && random.bool(),
                ..Field::member(name)
            };
            let fields = vec![
                field(
                    "a",
                    Location::Path,
                    &[Style::Simple, Style::Label, Style::Matrix, Style::PipeDelimited, Style::Json],
                ),
                field("b", Location::Path, &[Style::Simple]),
                field("q", Location::Query, &[Style::Form, Style::SpaceDelimited, Style::DeepObject, Style::Json]),
                field("h", Location::Header, &[Style::Simple]),
                field("c", Location::Cookie, &[Style::Form]),
            ];
            let route = Route { method: "GET".into(), path: "/x/{a}/y/{b}?fixed=1".into(), fields, ..Route::default() };
            let mut arguments: Value = ["a", "q", "h"].into_iter().map(|name| (name, nasty(&mut random, 2))).collect();
            arguments["b"] = "last".into();
            arguments["c"] = nasty(&mut random, 0);
            let Ok(request) = build(&route, "https://api.test/v1/".parse().unwrap(), &arguments.to_string()) else {
                continue;
            };
            built += 1;
            let url = Url::parse(&request.uri().to_string()).unwrap();
            let segments: Vec<_> = url.path().split('/').collect();
            assert!(matches!(segments[..], ["", "v1", "x", a, "y", "last"] if !a.is_empty()), "{arguments}: {url}");
            assert!(url.host_str() == Some("api.test") && url.fragment().is_none() && !may_climb(url.path()), "{url}");
            assert_eq!(url.query_pairs().filter(|(name, _)| name == "fixed").count(), 1);
            if let Some(text) = arguments["q"].as_str().filter(|_| route.fields[2].style != Style::Json) {
                assert_eq!(url.query_pairs().skip(1).collect::<Vec<_>>(), [("q".into(), text.into())]);
            }
            assert_eq!(request.headers().len(), 2);
            assert!(!request.headers()["cookie"].as_bytes().contains(&b';'), "{}", json!(arguments));
        }
        assert!(built > 1000, "{built}");
    }
}
