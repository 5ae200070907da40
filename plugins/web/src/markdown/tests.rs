use url::Url;

fn markdown(html: &str) -> String {
    super::of(&crate::page::parse(html.as_bytes(), None), &Url::parse("https://example.com/docs/page").unwrap())
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (html, expected) in cases {
        assert_eq!(markdown(html), *expected, "{html}");
    }
}

#[test]
fn text_keeps_its_headings_emphasis_and_links() {
    check(&[
        (
            "<h2>A\n title <a href='#t'>¶</a></h2><p>One &amp;\n two<br>three<p>Four",
            "## A title\n\nOne & two\nthree\n\nFour",
        ),
        ("a<b> bold </b>and <em>soft</em><i> </i>end", "a **bold** and *soft* end"),
        (
            "<a href='../b(1)'>B</a> <a href='javascript:go()'>go</a> <a href='#top'>top</a>",
            "[B](https://example.com/b%281%29) go top",
        ),
        ("<head><base href='/v2/'></head><a href='x'>X</a>", "[X](https://example.com/v2/x)"),
        ("<img src='a.png' alt='A'><img src='pixel.gif'>", "![A](https://example.com/docs/a.png)"),
        ("<blockquote><p>a</p><p>b</p></blockquote>", "> a\n>\n> b"),
        ("<head><title>Home</title></head><p>Hi", "# Home\n\nHi"),
    ]);
}

#[test]
fn lists_code_and_tables_keep_their_layout() {
    check(&[
        ("<ol start=9><li>a<ul><li>b</li><li>c</li></ul></li><li>d</li></ol>", "9. a\n   - b\n   - c\n10. d"),
        (
            "<pre><code class='language-py'>if a:\n    b  &lt; 1\n\n\n```</code></pre>",
            "````py\nif a:\n    b  < 1\n\n\n```\n````",
        ),
        ("<ul><li>run<pre>a\r\n b</pre></li></ul>", "- run\n\n  ```\n  a\n   b\n  ```"),
        ("<code>a*b</code> <code>`</code>", "`a*b` `` ` ``"),
        ("<table><tr><th colspan=2>H<tr><td>a|b<td><p>c<p>d</table>", "| H | |\n| --- | --- |\n| a\\|b | c d |"),
        (
            "<table><tr><th>a<th>b<th>c<tr><td rowspan=2>1<td colspan=2>2<tr><td>3<td>4<tr><td>5</table>",
            "| a | b | c |\n| --- | --- | --- |\n| 1 | 2 | |\n| | 3 | 4 |\n| 5 |",
        ),
        ("10<sup>3</sup> l of H<sub>2</sub>O", "10<sup>3</sup> l of H<sub>2</sub>O"),
        ("<table><tr><td><h1>A</h1></td></tr><tr><td>b</td></tr></table>", "# A\n\nb"),
    ]);
}

#[test]
fn what_belongs_to_the_site_is_left_out() {
    check(&[
        ("<header>Site</header><nav>Menu</nav><script>x()</script><p hidden>No</p><p>Yes</p><footer>©</footer>", "Yes"),
        ("<div>Ads</div><main><header><h1>Story</h1></header>Text</main>", "# Story\n\nText"),
        ("<article>a</article><article>b</article>", "a\n\nb"),
        ("<body style='display: none'>Shown once loaded", "Shown once loaded"),
    ]);
}

#[test]
fn a_streamed_page_has_its_late_parts_in_their_places() {
    let waiting = |id| format!("<!--$?--><template id='{id}'></template><p>Loading...</p><!--/$-->");
    let first = waiting("B:0");
    check(&[
        (&format!("<main>{first}<p>End</main><div hidden id='S:0'><h1>Tea</h1></div>"), "# Tea\n\nEnd"),
        (
            &format!(
                "<main>{first}</main><div hidden id='S:0'>a {}</div><div hidden id='S:1a'>b</div>",
                waiting("B:1a")
            ),
            "a b",
        ),
        ("<p>a <template id='xP:2'></template> c</p><div hidden id='xS:2'>b</div>", "a b c"),
        (
            "<table><tr><td>a<td>b</tr><template id='P:1'></template></table>\
             <table hidden><tbody id='S:1'><tr><td>c<td>d</table>",
            "| a | b |\n| --- | --- |\n| c | d |",
        ),
        ("<p>Loading...</p><div hidden id='S:0'><p>Late</p></div>", "Loading...\n\nLate"),
        ("<div hidden id='S:0'><p>Within <template id='B:0'></template>itself</p></div>", "Within itself"),
    ]);
}

#[test]
fn no_nesting_overflows_the_stack_or_loses_the_text() {
    for opening in ["<span>", "<ul><li>", "<table><tr><td>", "<blockquote>"] {
        assert!(markdown(&format!("{}deep", opening.repeat(1000))).ends_with("deep"), "{opening}");
    }
}

#[test]
fn any_soup_of_tags_gives_text_with_no_stand_in() {
    let pieces = [
        "<p>",
        "</p>",
        "<ol start=4294967295>",
        "<li>",
        "<pre>",
        "</pre>",
        "<table>",
        "<td colspan=0>",
        "<td colspan=99 rowspan=4294967295>",
        "<tr>",
        "<b>",
        "<a href=x>",
        "<code>",
        "`",
        "é ",
        "\n",
        "\0",
        "&#1;",
        "<div hidden id=S:0>",
        "<div hidden id=S:1>",
        "</div>",
        "<template id=B:0></template>",
        "<template id=B:1></template>",
        "<!--/$-->",
        "<!--$?-->",
        "<img alt='\u{1}' src=x>",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let html: String = (0..random.usize(..25)).map(|_| random.choice(pieces).unwrap()).collect();
        assert!(!markdown(&html).contains(['\0', '\x01']), "{html:?}");
    }
}
