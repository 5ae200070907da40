//! Turns HTML into Markdown for a model to read: little is escaped, and links are absolute.

mod grid;
mod spacing;
#[cfg(test)]
mod tests;

use crate::readable::{Node, attribute, elements_named, is_clutter, main_content, name_of};
use scraper::Html;
use spacing::{HARD_LINE, HARD_SPACE, fence, one_line, push_block, push_collapsed, push_wrapped, tidy};
use url::Url;

/// Elements that lie deeper give only their text, so that no page can overflow the stack.
const DEEPEST: usize = 200;

/// The readable part of the page at `url`, under its title unless it has a heading of its own.
pub fn of(page: &Html, url: &Url) -> String {
    let root = page.tree.root();
    let head = elements_named(root, "head").next().unwrap_or(root);
    let base = elements_named(head, "base").find_map(|base| url.join(attribute(base, "href")?).ok());
    let mut converter = Converter { base: base.as_ref().unwrap_or(url), depth: 0 };
    let text = tidy(&converter.content_of(main_content(root)));
    let mut title = String::new();
    push_collapsed(&mut title, &elements_named(head, "title").next().map(verbatim).unwrap_or_default());
    let title = one_line(&title);
    let has_heading = text.starts_with("# ") || text.contains("\n# ");
    let titled = if title.is_empty() || has_heading { text } else { format!("# {title}\n\n{text}") };
    titled.replace(HARD_SPACE, " ").replace(HARD_LINE, "").trim().into()
}

/// The text within an element, with its own white space.
fn verbatim(element: Node) -> String {
    let mut text = String::new();
    let mut unvisited: Vec<_> = element.children().rev().collect();
    while let Some(node) = unvisited.pop() {
        match node.value().as_text() {
            Some(own) => text.extend(own.split(['\0', '\x01'])),
            None if name_of(node) == "br" => text.push('\n'),
            None if is_clutter(node) => {}
            None => unvisited.extend(node.children().rev()),
        }
    }
    text
}

fn children_named<'a>(parent: Node<'a>, names: &'static [&str]) -> impl Iterator<Item = Node<'a>> {
    parent.children().filter(|child| names.contains(&name_of(*child)) && !is_clutter(*child))
}

fn number_in(node: Node, name: &str) -> Option<usize> {
    attribute(node, name)?.trim().parse::<u32>().ok().map(|number| number as usize)
}

fn is_container(name: &str) -> bool {
    matches!(name, "html" | "body" | "main" | "article" | "section" | "div" | "p" | "header" | "footer" | "aside")
        || matches!(name, "address" | "figure" | "figcaption" | "details" | "summary" | "form" | "fieldset" | "center")
        || matches!(name, "dl" | "dt" | "dd" | "li" | "caption" | "thead" | "tbody" | "tfoot" | "tr" | "td" | "th")
}

fn inline_code(code: &str) -> String {
    let space = if code.contains('`') { " " } else { "" };
    format!("{0}{space}{code}{space}{0}", fence(code, 1))
}

fn code_block(pre: Node) -> String {
    let code = verbatim(pre);
    let classes = [pre].into_iter().chain(pre.children()).filter_map(|node| attribute(node, "class"));
    let is_plain = |name: &&str| name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_+#-".contains(letter));
    let language = classes
        .flat_map(str::split_whitespace)
        .find_map(|class| class.strip_prefix("language-").or(class.strip_prefix("lang-")).filter(is_plain));
    let lines = code.strip_prefix('\n').unwrap_or(&code).trim_end().lines();
    let lines: String = lines.map(|line| format!("{HARD_LINE}{}\n", line.replace(' ', HARD_SPACE))).collect();
    format!("{0}{1}\n{lines}{0}", fence(&code, 3), language.unwrap_or_default())
}

fn is_list_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|digit: char| digit.is_ascii_digit());
    line.starts_with("- ") || after_number.len() < line.len() && after_number.starts_with(". ")
}

struct Converter<'a> {
    base: &'a Url,
    depth: usize,
}

impl Converter<'_> {
    fn content_of(&mut self, parent: Node) -> String {
        let mut content = String::new();
        self.push_children(&mut content, parent);
        content
    }

    fn push_children(&mut self, output: &mut String, parent: Node) {
        for node in parent.children() {
            self.push(output, node);
        }
    }

    fn push(&mut self, output: &mut String, node: Node) {
        if let Some(text) = node.value().as_text() {
            return push_collapsed(output, text);
        }
        if is_clutter(node) {
            return;
        }
        if self.depth == DEEPEST {
            push_collapsed(output, &verbatim(node));
        } else {
            self.depth += 1;
            self.push_element(output, node);
            self.depth -= 1;
        }
    }

    fn push_element(&mut self, output: &mut String, element: Node) {
        match name_of(element) {
            "br" => output.push('\n'),
            "hr" => push_block(output, "---"),
            "pre" => push_block(output, &code_block(element)),
            "code" | "kbd" => push_wrapped(output, &verbatim(element), inline_code),
            "strong" | "b" => push_wrapped(output, &self.content_of(element), |text| format!("**{text}**")),
            "em" | "i" => push_wrapped(output, &self.content_of(element), |text| format!("*{text}*")),
            "del" | "s" => push_wrapped(output, &self.content_of(element), |text| format!("~~{text}~~")),
            // Run together, 10<sup>3</sup> would read as 103.
            name @ ("sup" | "sub") => {
                push_wrapped(output, &self.content_of(element), |text| format!("<{name}>{text}</{name}>"));
            }
            "a" => self.push_link(output, element),
            "img" => self.push_image(output, element),
            "ul" | "ol" => push_block(output, &self.list(element)),
            "table" => push_block(output, &self.table(element)),
            "blockquote" => push_block(output, &format!("> {}", tidy(&self.content_of(element)).replace('\n', "\n> "))),
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                let text = one_line(&self.content_of(element));
                if !text.is_empty() {
                    push_block(output, &format!("{} {text}", "#".repeat(name[1..].parse().unwrap_or(1))));
                }
            }
            name => {
                let edge = if is_container(name) { "\n\n" } else { "" };
                output.push_str(edge);
                self.push_children(output, element);
                output.push_str(edge);
            }
        }
    }

    /// Nothing for a place in this page, or for what cannot be followed.
    fn target(&self, element: Node, name: &str) -> Option<String> {
        let reference = attribute(element, name).filter(|text| !text.is_empty() && !text.starts_with('#'))?;
        let url = self.base.join(reference).ok().filter(|url| matches!(url.scheme(), "http" | "https" | "mailto"))?;
        Some(url.as_str().replace('(', "%28").replace(')', "%29"))
    }

    fn push_link(&mut self, output: &mut String, link: Node) {
        let text = self.content_of(link);
        let is_permalink = || text.chars().all(|sign| sign.is_whitespace() || "#¶§\u{200b}".contains(sign));
        match self.target(link, "href") {
            Some(target) => push_wrapped(output, &text, |text| format!("[{text}]({target})")),
            None if is_permalink() => {}
            None => output.push_str(&text),
        }
    }

    fn push_image(&self, output: &mut String, image: Node) {
        let mut description = String::new();
        push_collapsed(&mut description, attribute(image, "alt").unwrap_or_default().trim());
        match self.target(image, "src").filter(|_| !description.is_empty()) {
            Some(target) => output.push_str(&format!("![{description}]({target})")),
            None => output.push_str(&description),
        }
    }

    fn list(&mut self, list: Node) -> String {
        let mut numbers = number_in(list, "start").unwrap_or(1) as u64..;
        let mut items = String::new();
        for child in list.children() {
            let mut text = String::new();
            self.push(&mut text, child);
            let text = tidy(&text);
            let mut lines = text.lines().peekable();
            let Some(first) = lines.next() else { continue };
            let bullet = match (name_of(list), name_of(child)) {
                ("ol", "li") => format!("{}. ", numbers.next().unwrap_or_default()),
                (_, "li") => "- ".into(),
                _ => HARD_SPACE.repeat(3),
            };
            items.extend([&bullet, first, "\n"]);
            while let Some(line) = lines.next() {
                if !line.is_empty() {
                    items.extend([&HARD_SPACE.repeat(bullet.len()), line, "\n"]);
                } else if !lines.peek().is_some_and(|next| is_list_item(next)) {
                    items.push('\n');
                }
            }
        }
        items
    }

    fn table(&mut self, table: Node) -> String {
        let rows =
            children_named(table, &["thead", "tbody", "tfoot"]).flat_map(|section| children_named(section, &["tr"]));
        let rows: Vec<Vec<_>> = rows.map(|row| children_named(row, &["th", "td"]).collect()).collect();
        let holds_blocks = || table.descendants().skip(1).any(|node| matches!(name_of(node), "table" | "pre"));
        // Such a table only lays the page out.
        if rows.iter().all(|row| row.len() < 2) || holds_blocks() {
            return self.content_of(table);
        }
        let rows = grid::of(&rows);
        let width = rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut text = String::new();
        for caption in children_named(table, &["caption"]) {
            self.push(&mut text, caption);
        }
        for (number, row) in rows.iter().enumerate() {
            for place in row {
                text += "| ";
                if let Some(cell) = place {
                    text.extend([&one_line(&self.content_of(*cell)).replace('|', "\\|"), " "]);
                }
            }
            if number == 0 {
                text.extend([&"| ".repeat(width - row.len()), "|\n", &"| --- ".repeat(width)]);
            }
            text += "|\n";
        }
        text
    }
}
