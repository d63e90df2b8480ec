"""How notices put it, in the web's commonest languages, as patterns for text in lower case."""


def _any(lines: str) -> str:
    return "|".join(line.strip() for line in lines.strip().splitlines())


# Words around a notice that name no subject of their own.
FILLER = _any(r"""
    \b(?:sorry|(?:wh|o)o+ps|[hou]+ps|uh.oh|error|http|we|are|is|it|was|an?|the|this|that|our)\b
    \b(?:(?:web)?site|sito|sitio|currently|temporarily|please|you|requested|verify|confirm)\b
    \b(?:leider|die|diese|la|cette|esta|fehler|erreur|errore?|erro|fout|chyba|hata)\b
    błąd|désolé|lo sentimos|ошибка|извините|сайт[еі]?|عذرا|خطأ|抱歉|对不起|错误|网站|系统
    エラー|ただいま|現在|です|오류|죄송합니다|입니다|\b[45]\d\d\b
""")
CHALLENGE = _any(r"""
    (?:are you|you are|you're|i am|i'm) (?:(?:not )?an? (?:ro)?bot|(?:a )?human)
    (?:human|browser|bot|robot) (?:verification|check)|security checkpoint|press (?:&|and) hold
    (?:checking|verifying) your (?:browser|connection|request)|request is being verified
    unusual (?:traffic|activity)|automated (?:requests|access)|pardon our interruption
    access to this page has been denied|request (?:rejected|blocked)|you have been blocked
    too many requests|kein (?:ro)?bot(?:er)?\b|ein mensch sind|pas un robot|êtes (?:un )?humain
    vérification de votre navigateur|no (?:eres|es|soy) un robot|eres (?:un )?humano
    não (?:é|sou) um robô|você é humano|non (?:sei|sono) un robot|geen robot|nie jesteś robotem
    nejste robot|robot olmadığ|inte är en robot|bukan robot|не (?:ро)?бот(?:$|\PL)
    провер(?:ка|яем) (?:ваш\pL* )?браузера?|перевіряємо ваш браузер|لست روبوت|ربات نیست
    人机验证|访问验证|完成验证|访问(?:过于频繁|异常)|ロボットでは(?:ありません|ない)
    人間であること|로봇이 아|사람인지 확인
""")
# A poem or a film may be called this.
HOLD_ON = _any(r"""
    just a moment|one (?:more step|moment)|please wait|access denied|security (?:check|verification)
    einen moment|zugriff verweigert|sicherheits(?:über)?prüfung|un (?:instant|momento)|accès refusé
    vérification de sécurité|acceso denegado|verificación de seguridad|um momento|acesso negado
    verificação de segurança|(?:verifica|controllo) di sicurezza|even geduld|güvenlik doğrulaması
    подождите|доступ (?:ограничен|запрещ[её]н)|проверка безопасности|请稍[候等]
    安全(?:验证|驗證|检查)|しばらくお待ちください|잠시만 기다\pL*|보안 확인
""")
# The reference by which Akamai, F5 and Imperva let a refused visitor complain.
INCIDENT = r"reference #\d+\.[0-9a-f]+\.|errors\.edgesuite\.net|support id is|incapsula incident"
CONSENT = _any(r"""
    cookie|consent|privacy|datenschutz|einwilligung|zustimmung|confidentialité|vie privée
    privacidad|toestemming|prywatno|ciastecz|çerez|eväste|kakor|informasjonskapsl|süti|soukromí
    куки|согласие|クッキー|쿠키|隐私|隱私|before you continue|bevor sie|avant de continuer
    antes de (?:continuar|ir a)|prima di continuare|voordat je verdergaat
""")
AGREE = _any(r"""
    \b(?:acc?ei?p?t|akzept|akcept|agree|allow|zustimm|stimme zu|einverstanden|akkoord|zgadzam)
    \b(?:souhlas|kabul|godk|godta|tillad|hyväks|elfogad|setuju)|принять|соглас|прийняти|αποδοχή
    同意|接受|동의|موافق|قبول|đồng ý|ยอมรับ
""")
LOGIN = _any(r"""
    (?:log|sign)[_ -]?[io]n\b(?: required| to (?:continue|your account))?|authentication required
    anmeld(?:en|ung)|einloggen|connexion|se connecter|identifiez.vous|inici(?:ar|o de|a) sesi[oó]n
    \bentrar\b|iniciar sessão|\baccedi\b|inloggen|aanmelden|logowanie|zaloguj(?: się)?|přihlášení
    bejelentkezés|logga? inn?\b|log ind\b|kirjaudu(?: sisään)?|giriş(?: yap)?|\bmasuk\b|đăng nhập
    autentificare|σύνδεση|вход|войти|вхід|авторизац\pL+|تسجيل الدخول|ورود|התחברות|เข้าสู่ระบบ
    登录|登入|ログイン|로그인
""")
MAINTENANCE = _any(r"""
    (?:(?:down|closed|offline) for |under(?:going)? |[ei]n )?(?:scheduled )?maintenance(?: mode)?
    wartungs(?:arbeiten|modus)|(?:en )?mantenimiento|(?:em )?manutenção|(?:in )?manutenzione
    (?:in )?onderhoud|przerwa techniczna|prace (?:serwisowe|techniczne|konserwacyjne)|údržb[auy]
    karbantartás|underhåll|vedlikehold|vedligeholdelse|huolto(?:katko|tauko)|mentenanță
    bakım(?:da(?:yız)?| çalışması| modu)|pemeliharaan|bảo trì|συντήρηση|технічні роботи
    (?:ведутся )?техническ\pL+ (?:работы|обслуживани\pL)|(?:تحت )?(?:ال)?صيانة|תחזוקה|रखरखाव
    ปิดปรับปรุง|(?:正在)?(?:维护|維護)中?|メンテナンス中?|(?:시스템 |서비스 )?점검(?: ?중| 안내)?
""")
# As a whole heading, it may be about a bicycle.
UPKEEP = r"^(?:maintenance|mantenimiento|manutenção|manutenzione|onderhoud|メンテナンス|维护)$"
COME_BACK = _any(r"""
    (?:we'll |will )?be (?:right )?back(?: soon| shortly| online)?|back (?:soon|shortly)|check back
    try again|unavailable|(?:gleich|bald|in kürze) wieder(?: da)?|nicht (?:erreichbar|verfügbar)
    später|plus tard|de retour|revenons|indisponible|volve(?:re)?mos(?: pronto)?|más tarde|voltamos
    mais tarde|più tardi|torn(?:iamo|eremo)|zo terug|\blater\b|później|wrócimy|později|daha sonra
    позже|скоро верн|недоступ|пізніше|稍后|稍後|しばらく|잠시 후|لاحق
""")
_SOUGHT = r"(?: (?:that )?you(?:'re| are| were)? (?:requested|looking for))?"
NOT_FOUND = _any(rf"""
    (?:page|article|post|product|content|story|url|resource){_SOUGHT}(?: was| is)? not found
    (?:page|article|post|product|url){_SOUGHT} (?:(?:could|can) ?n?[o']t be found|no longer exists)
    (?:page|article|post){_SOUGHT} (?:does ?n[o']t exist|(?:has been|was) (?:re)?moved or deleted)
    (?:could|can) ?n?[o']t (?:seem to )?find (?:the|this|that) (?:page|article|post){_SOUGHT}
    (?:seite|artikel) (?:wurde |konnte )?(?:leider )?nicht gefunden(?: werden)?
    seite existiert (?:leider )?nicht|page (?:demandée )?n'existe (?:pas|plus)
    (?:page|produit|article) (?:demandée? )?(?:est )?(?:introuvable|non trouvée?)
    página (?:que buscas )?(?:no encontrada|no existe|não (?:foi )?encontrada|não existe)
    no (?:se (?:ha )?|hemos )?encontr\pL+ (?:la|esta) página|pàgina no trobada
    pagina (?:non trovata|non esiste|niet gevonden|bestaat niet|nu a fost găsită)
    nie znaleziono strony|strona nie (?:istnieje|została znaleziona)|stranica nije pronađena
    stránka (?:nenalezena|nebyla nalezena|neexistuje|sa nenašla)|(?:az )?oldal nem található
    sidan (?:hittades inte|kunde inte hittas|finns inte)|fant ikke siden|sivua ei löy(?:dy|tynyt)
    siden (?:blev? ikke fun[nd]et|fin[nd]es ikke)|sayfa bulunamadı|halaman tidak ditemukan
    không tìm thấy trang|trang không tồn tại|σελίδα δεν? βρέθηκε|сторінк[ау] не знайден[ао]
    страница(?:та)? не (?:найдена|существует|е намерена)|такой страницы (?:нет|не существует)
    الصفحة غير موجودة|لم يتم العثور على الصفحة|صفحه (?:مورد نظر )?(?:پیدا|یافت) نشد
    (?:הדף|העמוד) לא נמצא|(?:पेज|पृष्ठ) नहीं मिला|ไม่พบหน้า(?:ที่คุณต้องการ|นี้)?
    (?:您访问的)?(?:页面|頁面|网页|網頁)(?:不存在|未找到|没有找到|找不到了?)
    (?:找不到|未找到)[该此]?(?:页面|頁面|网页|網頁)
    (?:お探しの)?ページ[がは]見つかりません(?:でした)?
    페이지를 찾을 수 없\pL*|존재하지 않는 페이지\pL*
""")
# A song or a novel may be called this.
MISSING = r"(?:file )?not found|nicht gefunden|introuvable|no encontrad[oa]|не найдено"
NUMBER_404 = r"(?:^|[^#\w])404\b"
ERROR = _any(r"""
    \b(?:internal |server |database |application |runtime |unexpected )*error(?: occurred)?\b
    \b(?:40[03]|50[0-4]) (?:bad request|forbidden|gateway time-?out)
    something (?:went|has gone) wrong|etwas ist schief ?gelaufen|algo (?:salió mal|deu errado)
    (?:datenbank|server)?fehler(?: (?:ist )?aufgetreten)?|erreur(?: interne| est survenue)?
    \b(?:erro(?:re)?|fout|chyba|hiba|virhe|fe[ij]?l|eroare|hata|kesalahan|klaida|napaka)\b
    (?:wystąpił )?błąd|kļūda|greška|lỗi|σφάλμα|(?:произошла )?ошибка|что-то пошло не так|помилка
    грешка|(?:حدث )?خطأ|خطا|שגיאה|त्रुटि|ข้อผิดพลาด|(?:服务器)?(?:错误|出错了?|錯誤)
    エラー(?:が発生しました)?|오류(?:가 발생했습니다)?
""")
# What servers, proxies, frameworks and databases print. Most of it is never translated.
SERVER_TEXT = _any(r"""
    (?:fatal|parse) error ?:|traceback \(most recent|sqlstate\[|uncaught \w*(?:exception|error)
    establishing a database connection|too many connections|connection (?:timed out|refused)
    (?:not|n't|unable to|failed to) connect to (?:\w+ ){0,2}(?:database|mysql)
    aufbau einer datenbankverbindung|connexion à la base de données|соединения с базой данных
    conexión con la base de datos|critical error on this website|whitelabel error page
    website encountered an unexpected error|server error in '/|application error: a
    upstream connect error|no healthy upstream|guru me\w+ation|backend fetch failed
    (?:5\d\d )?(?:internal server error|bad gateway|service (?:temporarily )?unavailable)
    an error occurred while processing|welcome to (?:nginx|openresty)|apache2 \w+ default page
    default web ?site page|account has been suspended|bandwidth limit exceeded
    resource limit is reached|no input file specified
""")
LOADING = _any(r"""
    loading|lädt|laden|chargement|carr?e?gando|caricamento|загрузка|加载中|読み込み中
    (?:enable|activ\pL+|aktivier\pL+|requires) (?:\pL+ )?javascript
""")
