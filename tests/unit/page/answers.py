"""Answers with status 200: those that stand in for a page, and pages that only look like one."""

from typing import NamedTuple

from pagecover.page.model import KnownPage
from tests.unit.page.pages import PROSE, SITE, TITLE, URL, ld, meta, og

KNOWN = KnownPage(TITLE, 3200)
NOINDEX = '<meta name="robots" content="noindex,nofollow">'
APP = '<script src="/assets/app.4f2c.js"></script>'
PASSWORD = '<form method="post"><input name="user"><input type="password" name="pw"></form>'
RECAPTCHA = '<div class="g-recaptcha" data-sitekey="k"></div>'
PHOTO = '<img src="/photos/lead.jpg" width="900" height="600" alt="">'
TEASER = f'<div class="popular"><h3><a href="/news/pears">Pears</a></h3>{PROSE}</div>'


class Answer(NamedTuple):
    html: str
    at: str = URL  # where the fetch ended
    asked: str = URL
    known: KnownPage | None = None


def bare(title, body="", head="", attributes=""):
    return f"<html><head><title>{title}</title>{head}</head><body {attributes}>{body}</body></html>"


def themed(title, body, head="", attributes=""):
    menu = "".join(f'<a href="/section/{n}">Section {n}</a>' for n in range(12))
    body = f"<header><nav>{menu}</nav></header><main>{body}</main><footer>{menu}</footer>"
    return bare(title, body, head, attributes)


def own(path, html, known=None):
    """A page that was asked for at its own address."""
    return Answer(html, SITE + path, SITE + path, known)


def sent(to, html):
    return Answer(html, to if "//" in to[:8] else SITE + to)


def after_a_good_visit(html):
    return Answer(html, known=KNOWN)


# fmt: off
CHALLENGES = {
    "Cloudflare in Portuguese": Answer(bare("Um momento…", "<div class=main-wrapper><noscript>"
        "Ative o JavaScript</noscript></div>"
        "<script>window._cf_chl_opt={cType:'managed'}</script>")),
    "Akamai's behaviour check": Answer(bare("", '<script src="/Xk2/p?v=1&t=2"></script>'
        '<div id="sec-if-cpt-container" style="display:none"><p>Powered and '
        'protected by</p></div>')),
    "Akamai's refusal": Answer(bare("Access Denied", "<h1>Access Denied</h1>You don't have "
        "permission to access this server.<p>Reference&#32;&#35;18&#46;2d35&#46;1700")),
    "DataDome": Answer(bare("valleypost.example", "<p id=cmsg>Please enable JS</p>"
        '<script src="https://ct.captcha-delivery.com/c.js"></script>')),
    "PerimeterX in German": Answer(bare("Zugriff verweigert",
        '<p>Gedrückt halten</p><div id="px-captcha"></div>')),
    "Imperva's frame": Answer(bare("", '<iframe id="main-iframe" src="/_Incapsula_Resource?'
        'CWUDNSAI=9&xinfo=1">Request unsuccessful. Incapsula incident ID: 1-2</iframe>', NOINDEX)),
    "Imperva's script": Answer(bare("", "", NOINDEX
        + '<script src="/_Incapsula_Resource?SWJIYLWA=5074"></script>')),
    "AWS WAF": Answer(bare("Human Verification", '<div id="captcha-container"></div>',
        "<script>window.gokuProps={key:'A'}</script>")),
    "Sucuri": Answer("<html><title>You are being redirected...</title><noscript>Javascript is "
        "required.</noscript><script>var " "s={},sucuri_cloudproxy_js='',S='dD0i'</script></html>"),
    "DDoS-Guard": Answer(bare("DDoS-Guard", '<h1 id="ddg-l10n-title">Проверка браузера</h1>',
        '<script src="/.well-known/ddos-guard/check?context=free_splash"></script>')),
    "Anubis with a card": Answer(bare("Je m'assure que vous n'êtes pas un robot",
        f"<main><h1>Un instant</h1>{PHOTO}{PROSE * 4}</main>", og("/card.png")
        + '<script id="anubis_challenge" type="application/json">{}</script>')),
    "SiteGround": Answer('<html><head><meta http-equiv="refresh" content="0;/.well-known/'
        'sgcaptcha/?r=%2Fnews&y=ipr:1"></meta></head></html>'),
    "Vercel": Answer(bare("Vercel Security Checkpoint",
        "<p>We're verifying your browser</p><footer>fra1::1700-abc</footer>" + APP)),
    "Google's sorry page": sent("/sorry/index?continue=x", bare(URL,
        f'<form id="captcha-form">{RECAPTCHA}</form>このページについて')),
    "Amazon": Answer(bare("Amazon.it", "<h4>Inserisci i caratteri visualizzati</h4>"
        '<form action="/errors/validateCaptcha"><input name="field-keywords"></form>')),
    "Yandex": sent("/showcaptcha?retpath=x", bare("Вы не робот?",
        '<form class="CheckboxCaptcha-Form"><input type="submit"></form>')),
    "F5's refusal": Answer(bare("Request Rejected", "The requested URL was rejected. Please "
        "consult with your administrator.<br>Your support ID is: 1234")),
    "a home-made one in Turkish": Answer(bare("Güvenlik doğrulaması", "<h1>Robot olmadığınızı "
        'doğrulayın</h1><form><div class="h-captcha"></div><button>Devam</button></form>')),
    "a home-made one in Finnish": Answer(bare("Hetkinen",
        '<p>Vahvista jatkaaksesi.</p><form><div class="cf-turnstile"></div></form>', NOINDEX)),
    "a slider in Chinese": Answer(bare("安全验证", "<div>请拖动滑块完成验证</div>" + APP)),
    "a script that sets a cookie": Answer(
        "<html><body><script>document.cookie='t='+solve(7);location.reload()<"
        "/script></body></html>"),
    "Radware": sent("https://validate.perfdrive.com/?ssa=1", bare("Radware Page",
        f"<h2>We apologize</h2>{PROSE * 3}")),
    "a sum to solve": Answer(bare("Verificación",
        "<p>Demuestra que no eres un robot: 3 + 4</p><form><input name=a>"
        "<button>Enviar</button></form>")),
    "a picture of letters": Answer(bare("Ověření",
        '<p>Opište kód.</p><form><img src="/gen.php?captcha=1"><input name=c></form>')),
    "in the site's theme, with its card": after_a_good_visit(themed("Valley Post",
        f"<h1>Please verify you are a human</h1><form>{RECAPTCHA}</form>", og("/card.png"))),
    "under the page's own title": after_a_good_visit(bare(TITLE,
        '<p>Checking your browser before accessing the site.</p><div '
        'class="cf-turnstile"></div>')),
    "Kasada": Answer('<html><body><script>window.KPSDK={}</script><script '
        'src="/149e/2d2/ips.js"></script></body></html>'),
    "with a drawing": Answer(bare("Just a moment...",
        '<img src="/static/shield.png"><p>Verifying you are human. This may '
        'take a few seconds.</p>' + APP, NOINDEX)),
    "proof of work in Ukrainian": after_a_good_visit(bare("Зачекайте",
        '<h1>Перевіряємо ваш браузер</h1><script src="/pow/challenge.js"></script>', NOINDEX)),
    "a limit": after_a_good_visit(bare("429 Too Many Requests", "<h1>Too Many Requests</h1>")),
    "with a form to complain": Answer(bare("Access to this page has been denied",
        f"<p>We believe you are using automation tools.</p>{RECAPTCHA}<form>"
        "<textarea></textarea></form>")),
    "at the same path on another host": sent(
        "https://captcha.valleypost.example/news/orchard-harvest", bare("Odota",
        "<form><button>Jatka</button></form>")),
    "in a frame, in Japanese": after_a_good_visit(bare("アクセス確認",
        '<p>ボタンを押してください。</p><iframe src="https://c.example/captcha/v1"></iframe>')),
    "a hidden form in Czech": Answer(bare("Ověření prohlížeče", "<p>Chvilku strpení.</p>"
        '<form id="challenge-form"><input type="hidden" name="answer"></form>', NOINDEX)),
}
CONSENT_WALLS = {
    "a consent host in Swedish": sent("https://consent.valleypost.example/m?continue=x",
        bare("Innan du fortsätter",
        f"<h1>Innan du fortsätter</h1>{PROSE * 14}<form><button>Ja</button>")),
    "a publisher's gate in Dutch": sent("https://myprivacy.media.example/consent?siteKey=1",
        bare("Media Privacy Gate", '<div id="message"></div>' + APP)),
    "pay or agree in German": sent("/zustimmung?url=%2Fnews%2Forchard-harvest", bare("Talpost",
        "<h1>Wie möchten Sie lesen?</h1><button>Akzeptieren und weiter</button>")),
    "in place, in French": after_a_good_visit(bare("Vos choix", "<h1>Avant de continuer</h1><p>Nos "
        "partenaires utilisent des cookies.</p><form><button>Tout accepter</button></form>")),
    "in place, on a first visit": Answer(bare("Cookies op deze site", "<h1>Cookies op deze site"
        '</h1><p>Wij plaatsen cookies.</p><form action="/consent">'
        '<button>Akkoord</button></form>')),
    "at an unknown address": sent("/valg?next=%2Fnews%2Forchard-harvest", bare("Dine valg",
        "<p>Vi bruger cookies til statistik.</p><form><button>Tillad alle</button></form>")),
    "all in a dialog": after_a_good_visit(bare("Valley Post",
        '<div class="consent-modal" role="dialog"><h2>We value your '
        'privacy</h2><p>We and our partners use cookies.</p><button>I agree</button></div>')),
    "with links for buttons": Answer(bare("Informativa",
        '<h1>La tua privacy</h1><p>Usiamo i cookie.</p><a '
        'href="/ok?c=1">Accetta e continua</a>')),
    "with a long list of partners": sent(
        "https://consent.group.example/v2/collectConsent?sessionId=3",
        bare("Valley ist Teil der Gruppe",
        f"{PROSE * 60}<form><button>Alle akzeptieren</button></form>")),
    "in Polish, with a picture": after_a_good_visit(bare("Szanujemy Twoją prywatność",
        '<img src="/i/head.png"><h1>Szanujemy Twoją prywatność</h1><p>Używamy '
        'plików cookie.</p><button>Zgadzam się</button>')),
}
LOGIN_WALLS = {
    "WordPress in Polish": sent("/wp-login.php?redirect_to=x", bare("Zaloguj się", PASSWORD)),
    "single sign-on with no form": sent("https://login.idp.example/t/oauth2/v2.0/authorize?id=1",
        bare("Redirecting", APP)),
    "a SAML form": Answer(bare("", '<form action="https://idp.example/x" method="post">'
        '<input type="hidden" name="SAMLRequest" value="fZ"></form>')),
    "at an address in Hungarian": sent("/fiok/belepes", themed("Belépés", PASSWORD)),
    "by mail, with a way back": sent("/konto?return_to=%2Fnews%2Forchard-harvest", themed("Konto",
        '<form><input type="email" name="e"><button>Weiter</button></form>')),
    "in place, in Korean": after_a_good_visit(themed("회원 전용", PASSWORD)),
    "in place, on a first visit": Answer(themed("ログイン | 谷新聞",
        f"<h1>ログイン</h1>{PASSWORD}")),
    "a shop's password page": sent("/password", bare("Valley Shop", "<h2>Opening soon</h2>"
        + PASSWORD, og("/logo.png"))),
    "Keycloak": sent(
        "https://id.valleypost.example/realms/x/protocol/openid-connect/auth?client_id=a",
        bare("Bei X anmelden", PASSWORD)),
    "in a box named modal": sent("/mitglieder", bare("Mitglieder",
        f'<div class="modal">{PASSWORD}</div>')),
    "in place, with buttons only": after_a_good_visit(bare("Sign in to continue",
        '<h1>Sign in to continue</h1><a href="/auth/google">Continue with Google</a>')),
    "a forum's refusal": after_a_good_visit(themed("Valley Forum",
        f"<p>You must be logged in to view this topic.</p>{PASSWORD}")),
    "with the site's name in its heading": Answer(bare("Sign in to Valley Post Workspace",
        f"<h1>Sign in to Valley Post Workspace</h1>{PASSWORD}", NOINDEX)),
    "Cloudflare Access": sent(
        "https://valley.cloudflareaccess.com/cdn-cgi/access/login/valleypost.example?kid=1",
        bare("Sign in", "<form><input type=email></form>")),
    "a wiki": sent("/index.php?title=Special:UserLogin&returnto=Orchard", themed("Log in - Wiki",
        PASSWORD)),
    "for an address that is a query": Answer(themed("Connexion", PASSWORD),
        f"{SITE}/index.php?page=login", f"{SITE}/index.php?id=7"),
}
NOTICES = {
    "WordPress while it updates": Answer(bare("Maintenance",
        '<div class="wp-die-message">Briefly unavailable for scheduled maintenance.</div>', "",
        'id="error-page"')),
    "Drupal in Greek": Answer(bare("Εκτός λειτουργίας", "<h1>Επιστρέφουμε σύντομα</h1>", "",
        'class="maintenance-page"')),
    "German, with a logo": Answer(bare("Wartungsarbeiten", '<img src="/logo.png"><h1>Wir sind '
        "gleich wieder da</h1><p>Wegen Wartungsarbeiten ist die Seite nicht erreichbar.</p>")),
    "Japanese": Answer(bare("メンテナンス中", "<h1>ただいまメンテナンス中です</h1>")),
    "Russian under the site's name": after_a_good_visit(bare("Вести долины",
        "<p>На сайте ведутся технические работы. Зайдите позже.</p>")),
    "English in the site's theme": after_a_good_visit(themed("Valley Post",
        "<h1>We'll be back soon!</h1><p>We are performing some maintenance at " "the moment.</p>")),
    "after a redirect": sent("/maintenance.html", bare("Tunarudi", "<p>Tunarudi hivi punde</p>")),
    "with a drawing": Answer(bare("Sito in manutenzione",
        '<img src="/img/cone.png"><h1>Sito in manutenzione</h1><p>Torneremo presto.</p>')),
    "in an article element": Answer(bare("Site Maintenance",
        "<article><h1>We&rsquo;ll be back soon!</h1><div><p>Sorry for the "
        "inconvenience but we're performing some maintenance at the moment. "
        "If you need to you can always contact us, otherwise we'll be back "
        "online shortly! We thank you for your patience while our team "
        "upgrades the servers, which should take no more than two hours from "
        "now, and we hope to see you again.</p></div></article>")),
    "Korean": Answer(bare("서비스 점검 안내",
        "<h1>서비스 점검 중입니다</h1><p>잠시 후 다시 이용해 주세요.</p>")),
    "Dutch, in a sentence": Answer(bare("Dalpost",
        "<h1>Even geduld</h1><p>We zijn bezig met onderhoud aan de website. "
        "Probeer het later opnieuw.</p>")),
    "an upgrade": after_a_good_visit(bare("Back soon",
        "<h1>We're updating the store</h1><p>Please check back in an hour.</p>")),
    "Hindi": after_a_good_visit(bare("रखरखाव", "<h1>साइट रखरखाव में है</h1>",
        '<meta http-equiv="retry-after" content="600">' + NOINDEX)),
}
SHELLS = {
    "a root element": after_a_good_visit(bare("Valley Post", '<div id="root"></div>' + APP)),
    "a spinner in Spanish": after_a_good_visit(bare("Cargando…",
        "<app-root>Cargando…</app-root><noscript>Activa JavaScript</noscript>" + APP)),
    "with the site's own card": after_a_good_visit(bare("Valley Post", '<div id="app"></div>' + APP,
        meta("og:title", "Valley Post") + meta("og:site_name", "Valley Post") + og("/card.png"))),
    "an old record": Answer(bare("", '<div id="app"></div>' + APP), known=KnownPage(TITLE, None)),
    "with a menu": after_a_good_visit(themed("Valley Post", '<div class="skeleton"></div>' + APP)),
    "a plea for scripts": after_a_good_visit(bare("App",
        "<noscript>You need to enable JavaScript.</noscript>" + APP)),
    "with a heading": after_a_good_visit(bare("Loading", '<div id="app"><h1>Loading…</h1></div>'
        + APP)),
    "with a default picture": after_a_good_visit(bare("React App",
        '<div id="root"><img src="/spinner.gif"></div>' + APP)),
    "nothing at all": after_a_good_visit("<html><head></head><body></body></html>"),
    "a plea in the page's text": after_a_good_visit(bare("Shop",
        '<div id="root"></div><p>Please enable JavaScript to use this site.</p>' + APP)),
}
ERRORS = {
    "a database": after_a_good_visit(bare("Datenbankfehler",
        "<h1>Fehler beim Aufbau einer Datenbankverbindung</h1>")),
    "PHP": after_a_good_visit("<br><b>Fatal error</b>: Allowed memory size exhausted in "
        "<b>/var/www/index.php</b> on line <b>12</b>"),
    "a proxy": after_a_good_visit("upstream connect error or disconnect/reset before headers"),
    "a gateway": after_a_good_visit(bare("502 Bad Gateway", "<h1>502 Bad Gateway</h1><hr>nginx")),
    "a server's first page": after_a_good_visit(bare("Welcome to nginx!",
        "<h1>Welcome to nginx!</h1><p>If you see this page, the web server is " "installed.</p>")),
    "a line in Thai": after_a_good_visit("<p>ขออภัย ระบบขัดข้องชั่วคราว กรุณาลองใหม่</p>"),
    "in the site's theme": after_a_good_visit(themed("Valley Post",
        "<h1>Something went wrong</h1><p>Please try again later.</p>")),
    "Django": after_a_good_visit(bare("Server Error (500)", "<h1>Server Error (500)</h1>")),
    "Rails": after_a_good_visit(bare("We're sorry, but something went wrong (500)",
        "<h1>We're sorry, but something went wrong.</h1><p>If you are the "
        "application owner check the logs.</p>")),
    "a long stack trace": after_a_good_visit(bare("Runtime Error",
        "<h1>Server Error in '/' Application.</h1><pre>" + "at System.Web.Page.Load() line 4\n" * 90
        + "</pre>")),
    "JSON sent as HTML": after_a_good_visit('{"status":500,"message":"backend timeout"}'),
    "a heading alone": after_a_good_visit("<h1>Error establishing a Redis connection</h1>"),
    "Latvian": after_a_good_visit(bare("Kļūda", "<h1>Radās kļūda</h1><p>Mēģiniet vēlāk.</p>",
        NOINDEX)),
    "under the page's own title": after_a_good_visit(
        f"<title>{TITLE}</title><b>Fatal error</b>: Uncaught PDOException: "
        "SQLSTATE[HY000] [2002]"),
    "under an exclamation": after_a_good_visit(bare("Oops",
        "<h1>Oops!</h1><p>An unexpected error occurred. Our team has been told.</p>")),
}
NOT_FOUND = {
    "WordPress in Vietnamese": Answer(themed("Tin Thung Lũng", "<h1>Rất tiếc!</h1>" + PROSE * 3, "",
        'class="error404 wp-custom-logo"')),
    "a prerendered one": Answer(bare("Valley Post", '<div id="app"></div>',
        '<meta name="prerender-status-code" content="404">')),
    "by its canonical URL": Answer(themed("Hups", "<h1>Hups</h1>",
        '<link rel="canonical" href="/404">')),
    "after a redirect": sent("/errors/404.html", themed("Valley Post", "<p>Samahani</p>")),
    "Spanish": Answer(themed("Página no encontrada | El Valle", "<h1>Página no encontrada</h1>")),
    "Arabic": Answer(themed("الصفحة غير موجودة", "<h1>عذراً، الصفحة غير موجودة</h1>")),
    "Chinese": Answer(bare("404", "<p>您访问的页面不存在</p>")),
    "a number in Estonian": Answer(themed("Viga 404 - Oru Post", "<h1>404</h1><p>Kahjuks.</p>")),
    "under the site's name": after_a_good_visit(themed("Valley Post",
        "<h1>Sorry, this page doesn’t exist</h1><a href=/>Home</a>")),
    "Next.js": Answer(bare("404: This page could not be found",
        "<h1>404</h1><h2>This page could not be found.</h2>", NOINDEX)),
    "WordPress's wording": Answer(themed("Valley Post",
        "<h1>Oops! That page can’t be found.</h1><p>It looks like nothing was "
        "found at this location.</p>")),
    "with teasers": Answer(themed("Seite nicht gefunden - Talpost",
        f"<h1>Seite nicht gefunden</h1>{TEASER * 20}")),
    "a joke for a heading": Answer(themed("404 | Valley Post",
        f"<h1>Lost in the orchard?</h1>{PHOTO}<p>The page you were looking "
        "for has been moved or deleted.</p>")),
    "a product": after_a_good_visit(themed("Boutique", "<h1>Produit introuvable</h1>")),
    "Apache's": Answer(bare("404 Not Found",
        "<h1>Not Found</h1><p>The requested URL /news/orchard-harvest was not "
        "found on this server.</p>")),
    "with the site's card": Answer(themed("Sayfa Bulunamadı",
        "<h1>Aradığınız sayfa bulunamadı</h1>", og("/card.png") + meta("og:type", "article"))),
    "Lithuanian": after_a_good_visit(themed("Puslapis nerastas",
        "<h1>404</h1><p>Puslapis nerastas</p>")),
    "that repeats the address": Answer(themed("Not found: orchard-harvest",
        "<h1>Page not found</h1>")),
    "in a sentence": after_a_good_visit(themed("Valley Post",
        "<p>Sorry, we couldn't find the article you were looking for.</p>")),
}
CONTENT = {
    "a story about 404s": own("/blog/7", themed("404 Page Not Found: a history",
        f"<article><h1>404 Page Not Found: a history</h1>{PROSE * 6}</article>")),
    "a short note on 404s": own("/til/fix-404-not-found-in-nginx",
        themed("Fix 404 Not Found in nginx", f"<h1>Fix 404 Not Found in nginx</h1>{PROSE}")),
    "a car": own("/p/8812", themed("Peugeot 404", f"<h1>Peugeot 404</h1>{PHOTO}")),
    "a comic's number": own("/comics/404", themed("404", f"<h1>404</h1>{PHOTO}")),
    "a room": own("/r/17", bare("Room 404", "<h1>Room 404</h1><p>Seats twelve.</p>")),
    "a record called Not Found": own("/a/5521", themed("Not Found", f"<h1>Not Found</h1>{PHOTO}",
        meta("og:type", "music.album") + og("/covers/5521.jpg"))),
    "a short note that quotes a marker": own("/n/3", themed("What the page holds",
        f"<h1>What the page holds</h1>{PROSE}<pre>window._cf_chl_opt</pre>")),
    "a photo behind Cloudflare": own("/photo/9", bare("Dawn", PHOTO
        + '<script src="/cdn-cgi/challenge-platform/scripts/jsd/main.js"></script>'), KNOWN),
    "a photo behind Imperva": own("/photo/9", bare("Dawn", PHOTO
        + '<script src="/_Incapsula_Resource?SWJIYLWA=719d"></script>')),
    "a contact form": own("/kontakt", themed("Kontakt",
        f"<h1>Kontakt</h1><form><input name=n><textarea></textarea>{RECAPTCHA}</form>", NOINDEX)),
    "a newsletter form": own("/brief", bare("Nieuwsbrief",
        f"<h1>Nieuwsbrief</h1><form><input type=email>{RECAPTCHA}</form>")),
    "a login page that was asked for": own("/login", bare("Log in", PASSWORD, NOINDEX)),
    "one at an address in Czech": own("/prihlaseni", bare("Přihlášení", PASSWORD)),
    "a login page that moved": Answer(bare("Log in", PASSWORD), f"{SITE}/account/sign-in",
        f"{SITE}/login"),
    "a home page that is a login": own("/", bare("Webmail login", PASSWORD)),
    "a login box beside a photo": Answer(bare("Pears", f"<aside>{PASSWORD}</aside><h1>Pears</h1>"
        + PHOTO), f"{SITE}/gallery/12", f"{SITE}/g.php?id=12"),
    "a paywalled teaser": after_a_good_visit(themed(TITLE, f"<h1>{TITLE}</h1>{PROSE}{PASSWORD}")),
    "a retitled teaser": after_a_good_visit(themed("Record pear crop",
        f"<h1>Record pear crop</h1>{PROSE}{PASSWORD}",
        ld('{"@type":"NewsArticle","datePublished":"2024-09-01"}'))),
    "a photo under a cookie banner": after_a_good_visit(bare("Poires", f"<h1>Poires</h1>{PHOTO}"
        '<div id="cookie-consent"><p>Nous utilisons des cookies.</p>' '<button>OK</button></div>')),
    "a recipe for cookies": own("/r/88", bare("Oat cookies",
        f"<h1>Oat cookies</h1>{PHOTO}<button>Print</button>")),
    "a cookie policy": own("/legal/cookies", themed("Cookies",
        "<h1>Cookies</h1><p>We use two cookies.</p><button>Accept</button>")),
    "a garage's service": own("/s/4", themed("Maintenance", f"<h1>Maintenance</h1>{PROSE}")),
    "news of roadworks": own("/n/61", themed("Bridge closed for scheduled maintenance",
        f"<h1>Bridge closed for scheduled maintenance</h1>{PROSE}")),
    "a shell with its own card": after_a_good_visit(bare("Record pear crop", '<div id="app"></div>'
        + APP, meta("og:title", "Record pear crop") + og("/photos/pears.jpg"))),
    "a shell with the same title": after_a_good_visit(bare(TITLE, '<div id="app"></div>' + APP)),
    "a shell on a first visit": Answer(bare("Valley Post", '<div id="root"></div>' + APP)),
    "an error on a first visit": Answer("<h1>Error establishing a database connection</h1>"),
    "a title alone": Answer("<title>Two</title>", known=KnownPage("One", 0)),
    "a title alone after a story": after_a_good_visit("<title>Two</title>"),
    "a title and a picture": after_a_good_visit("<title>Two</title>" + og("/a.png")),
    "one word after another": Answer("<p>two", known=KnownPage(None, 3)),
    "a story cut to a line": after_a_good_visit(bare("Sold out", "<h1>Sold out</h1><p>All gone.")),
    "a move to a section": sent("/news/", themed("News", f"<h1>News</h1>{PHOTO}")),
    "a move into the manual": sent("/docs/login/tokens", themed("Tokens",
        f"<h1>Tokens</h1>{PROSE * 3}")),
    "a song called Just a Moment": own("/t/31", themed("Just a Moment", "<h1>Just a Moment</h1>"
        + PHOTO + APP)),
    "a status page": own("/incidents/81", bare("Scheduled maintenance on 4 May",
        "<h1>Scheduled maintenance on 4 May</h1><p>The database will be "
        "unavailable for ten minutes.</p>")),
    "a lift's notice": own("/n/5", bare("Lift maintenance",
        "<h1>Lift maintenance</h1><p>The east lift is unavailable on Monday.</p>")),
    "a plain page on bicycles": own("/p/2", bare("Maintenance",
        "<h1>Maintenance</h1><p>Oil the chain every month.</p>")),
    "a thread named for the error": own("/viewtopic.php?t=812", themed("Page not found - Forum",
        f"<h1>Page not found</h1>{PROSE * 6}")),
    "a long thread with a screenshot": own("/viewtopic.php?t=812", themed("Page not found error",
        f"<h1>Page not found error</h1>{PROSE * 20}{PHOTO}")),
    "a long thread in German": own("/thread/812", themed("Seite nicht gefunden | Forum",
        f"<h1>Seite nicht gefunden</h1><div>{'Seit gestern geht es nicht.<br>' * 90}</div>")),
    "a thread named for a challenge": own("/thread/9", themed("Verify you are human | Forum",
        f"<h1>Verify you are human</h1>{PROSE * 6}<form>{RECAPTCHA}</form>")),
    "a listing with the class of a 404": own("/?listing=812", themed("Flat in Leeds",
        f"<h1>Flat in Leeds</h1>{PHOTO}", "", 'class="error404"')),
    "a listing whose canonical URL is the 404": own("/?listing=812", themed("Flat in Leeds",
        "<h1>Flat in Leeds</h1>", og("/flat.jpg") + '<link rel="canonical" href="/404">')),
    "a service with the class of a notice": own("/services/repairs", themed("Boiler servicing",
        f"<h1>We look after your heating</h1>{PROSE}", "", 'class="maintenance-page"')),
    "a move to a passport office": sent("https://passport.example.gov/apply",
        bare("Apply online", "<h1>Get a travel document</h1><form><button>Start</button></form>")),
    "a move to a login's address with no form": sent("https://sso.valleypost.example/season",
        themed("Symphony orchestra", f"<h1>This season</h1>{PROSE * 2}")),
    "a glossary's entry": own("/g/1182", themed("404 Not Found - Glossary",
        f"<h1>404 Not Found</h1>{PROSE * 3}")),
    "a question in a forum": own("/viewtopic.php?t=5", themed("Page not found after upgrade",
        f"<h1>Page not found after upgrade</h1>{PROSE}")),
    "a poem": own("/poems/14", bare("Just a moment",
        "<h1>Just a moment</h1><p>The kettle sings,<br>the rain lets "
        "up,<br>and you are home.</p>")),
    "a film": own("/f/77", bare("Access Denied (1997)",
        "<h1>Access Denied</h1><p>A thriller in three acts, shot in Leeds.</p>")),
    "an issue's number": own("/i?id=9", bare("#404",
        "<h1>Issue 404</h1><p>Buttons overlap on small screens.</p>")),
    "a numbered page": own("/p/a81", "<title>Page 404</title>"),
    "a numbered story": own("/s404", bare("Story 404", "<p>Text 404</p>")),
    "a hidden notice": after_a_good_visit(bare("Pears",
        f"<h1>Pears</h1>{PHOTO}<div hidden><h1>Page not found</h1></div>")),
    "a notice hidden by a class": Answer(bare("Pears",
        '<h1>Pears</h1><p>Six kinds.</p><div class="d-none"><h1>Page not found</h1></div>')),
    "a download behind a captcha": own("/d/5", themed("report.pdf",
        f"<h1>report.pdf</h1><p>2 MB, added in May.</p><form>{RECAPTCHA}</form>")),
    "a note with the invisible badge": own("/n/9", bare("Hours",
        '<h1>Hours</h1><p>Nine to five.</p><div class="grecaptcha-badge"></div>')),
    "a short note under a banner": Answer(bare("Horaires",
        '<p>De neuf à cinq.</p><div class="cookie-banner"><h2>Cookies</h2>'
        '<button>Accepter</button></div>')),
    "a move to a page with a login box": Answer(themed("Club news",
        f"<h1>Club news</h1>{PROSE * 2}<div class=box>{PASSWORD}</div>"), f"{SITE}/club",
        f"{SITE}/old.php"),
    "a teaser with a heading to log in": Answer(themed("Pears",
        f"<h2>Pears</h2>{PROSE}<h2>Log in</h2>{PASSWORD}")),
    "a page that keeps a theme in a cookie": Answer(bare("Pears",
        "<p>Six kinds.</p><script>function "
        "t(x){document.cookie='t='+x;location.reload()}</script>")),
    "a retitled video": after_a_good_visit(bare("Harvest film",
        '<div class="player"><iframe src="https://video.example/e/1"></iframe></div>' + APP)),
    "a game": after_a_good_visit(bare("Pear drop", '<div id="game"><canvas></canvas></div>' + APP)),
    "a shell whose data has the story": after_a_good_visit(bare("Record pear crop",
        '<div id="__next"></div>' + APP, meta("description", "The heaviest crop in memory.")
        + meta("og:title", "Record pear crop"))),
    "a tiny page with a counter": after_a_good_visit(bare("Two",
        '<div class="c"><p>Second text</p></div>' + APP)),
    "a band called Error": after_a_good_visit(bare("Error", f"<h1>Error</h1>{PHOTO}")),
    "a move to a list of challenges": sent("/challenge", themed("The summer reading challenge",
        f"<h1>The summer reading challenge</h1>{PROSE * 4}<button>Join</button>")),
    "a move to a garage's service": sent("/maintenance", themed("Car care",
        f"<h1>Car care</h1>{PROSE * 4}{PHOTO}<form><input type=email></form>")),
    "a short note on database errors": Answer(bare("Notes",
        "<h1>Notes</h1><p>Got connection refused again today.</p>"), known=KnownPage(None, 40)),
    "a picture that is missing from a story": Answer(bare("Pears",
        "<h1>Pears</h1><p>Six kinds.</p><p>File not found</p>")),
    "a refresh in noscript": Answer(bare("Pears", PHOTO,
        '<noscript><meta http-equiv="refresh" content="0;url=/nojs"></noscript>')),
    "a form that explains its captcha": own("/contact-us", bare("Write to us", "<h1>Write to us"
        f"</h1><form><input name=name>{RECAPTCHA}<p>Tick I'm not a robot.</p></form>")),
    "a story on privacy under a banner": after_a_good_visit(bare("Privacy and pears",
        f"<h1>Privacy and pears</h1>{PROSE}<div><p>We use cookies.</p><button>Accept</button>")),
    "a move that names the old address": sent("/pears?redirect=/news/orchard-harvest",
        bare("Pears", f"<h1>Pears</h1>{PHOTO}<form><input type=search></form>")),
    "a story that keeps a vendor's box ready": Answer(themed(TITLE,
        f'<article><h1>{TITLE}</h1>{PROSE * 2}</article><div id="px-captcha" hidden></div>')),
}
# fmt: on
BY_KIND = {
    "bot challenge": CHALLENGES,
    "consent wall": CONSENT_WALLS,
    "login wall": LOGIN_WALLS,
    "maintenance notice": NOTICES,
    "empty shell": SHELLS,
    "error text": ERRORS,
    "not found": NOT_FOUND,
    None: CONTENT,
}
