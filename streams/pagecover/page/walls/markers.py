"""What vendors and content management systems leave in the markup, whatever the language.

Patterns are for markup in lower case. The other strings are CSS selectors.
"""

# Found only on the vendor's own page, never on a page that it lets through.
CHALLENGE = "|".join(
    {
        "Cloudflare": r"_cf_chl_opt|cf-browser-verification|id=.?cf-(?:wrapper|challenge-running)",
        "Akamai": r"sec-if-cpt-container|/_sec/(?:cp_challenge|verify)|[?&]bm-verify=",
        "DataDome": r"captcha-delivery\.com/(?:[ci]\.js|captcha/\?|interstitial/\?)",
        "PerimeterX": r"id=.?px-captcha\b[^-]|captcha\.px-c(?:dn|loud)\.net/\w+/captcha\.js",
        "Imperva": r"<iframe[^>]+/_incapsula_resource|distil_ident|reeseskipexpirationcheck",
        "AWS WAF": r"window\.gokuprops",
        "Sucuri": r"sucuri_cloudproxy_js|cdn\.sucuri\.net/sucuri-firewall-block",
        "DDoS-Guard": r"/\.well-known/ddos-guard/(?:js-challenge|check)|id=.?ddg-(?:l10n|captcha)",
        "Anubis": r"id=.?anubis_challenge|/\.within\.website/x/cmd/anubis/static/js/",
        "SiteGround": r"/\.well-known/(?:sg)?captcha/|const sgchallenge",
        "Vercel": r"<title>vercel security checkpoint|/vercel/security/static/challenge",
        "Fastly": r"<title>client challenge<",
        "Google": r"<form[^>]+id=.?captcha-form[^>]+action=.?(?:index|/sorry)",
        "Amazon": r"action=.?/errors(?:_page)?/validatecaptcha",
        "Yandex": r"action=.?/checkcaptcha|class=.?(?:checkbox|advanced)captcha",
        "Radware": r"captcha\.perfdrive\.com/captcha-public",
        "Imunify360": r"id=.?wsidchk-form",
        "Alibaba": r"/_____tmd_____/punish|name=.?aliyun_waf_aa",
    }.values()
)
# Protected pages carry these too, so they count only on a page that has nothing else.
SENSOR = (
    r"/_incapsula_resource|/cdn-cgi/challenge-platform/|\.awswaf\.|kpsdk|bobcmn|/tspd/|/__qrator/"
    r"|slowaes\.decrypt|rbzns|acw_sc__v2|__jsl_clearance"
)
SETS_COOKIE = r"document\.cookie\s*="
RELOADS = r"location(?:\.reload\(|\.replace\(|(?:\.href)?\s*=[^=])"
PUZZLE = r"<script[^>]+src=[^>]*(?:challenge|/pow\b)[^>/]*\.js|id=.?challenge-|<iframe[^>]+captcha"
SCRIPT = r"<script\b"
NO_SCRIPT = r"<noscript>[^<]*javascript"
EMBED = r"<(?:canvas|embed|object)\b|<iframe[^>]+(?:embed|player|video|allowfullscreen)"

CAPTCHA = (
    ":is(div, form, img):is([class*=captcha i], [id*=captcha i]):not([class*=grecaptcha-]), "
    ".cf-turnstile, img[src*=captcha i], form[action*=captcha i], [class*=geetest], altcha-widget"
)
# What a visitor fills in for a purpose of their own.
FIELD = (
    "textarea, select, "
    "input:is([type=email i], [type=tel i], [type=password i], [name*=mail i], [name*=name i])"
)
PASSWORD = "input[type=password i]"
SIGN_ON = "input[name=SAMLRequest]"
BUTTON = "button, input[type=submit i], a, [role=button]"
CONSENT_FORM = "form[action*=consent i], form[action*=cookie i]"
# Where a script will draw the page.
MOUNT = "div[id], div[class], main, app-root, [ng-app], [data-reactroot]"
HIDDEN = "[hidden], [style*='display:none'], [style*='display: none'], dialog:not([open])"

# Classes of <body>: WordPress, Drupal, Magento, Shopify, Ghost, PrestaShop and their themes.
NOT_FOUND_CLASSES = frozenset(
    {"error404", "error-404", "template-404", "page-not-found", "page-pagenotfound"}
    | {"cms-noroute-index", "cms-no-route", "cms-index-noroute"}
)
MAINTENANCE_CLASSES = frozenset(
    {"in-maintenance", "maintenance-page", "maintenance-mode", "elementor-maintenance-mode"}
)
MAINTENANCE = (
    r"/plugins/(?:wp-maintenance-mode|maintenance|under-construction-page|coming-soon"
    r"|cmp-coming-soon-maintenance)/(?:themes|load|assets/css/style|public/css/tailwind)"
    r"|/templates/system/css/offline\.css"
)
