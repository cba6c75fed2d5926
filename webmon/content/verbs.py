"""The words with which addresses and labels say that a link does something, in the web's larger languages."""

import re
import unicodedata

_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W\d_]+")
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe"})
_PLAIN_LETTERS = str.maketrans({"ł": "l", "ø": "o", "æ": "ae", "đ": "d", "ı": "i"})


def words_of(text: str) -> list[str]:
    """Splits text into words, in small letters without accents. `deleteItem` and `Delete item` give the same."""
    text = _CAMEL.sub(" ", text).casefold()
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text.translate(_PLAIN_LETTERS))
        text = "".join(each for each in letters if not unicodedata.category(each).startswith("M"))
    return _WORD.findall(text)


def vocabulary(listed: str) -> frozenset[str]:
    """Makes a set of words and hyphenated phrases, in each spelling that an address may have."""
    spellings = f"{listed} {listed.translate(_UMLAUTS)}".split()
    return frozenset("".join(words_of(each)) for each in spellings)


LOGGING_OUT = vocabulary("""
    log-out log-off sign-out sign-off abmelden ausloggen déconnexion déconnecter se-déconnecter cerrar-sesión desconectar
    terminar-sessão disconnetti afmelden uitloggen logga-ut logg-ut log-ud kirjaudu-ulos wyloguj wyloguj-się odhlásit
    odhlásit-se kijelentkezés deconectare çıkış-yap oturumu-kapat đăng-xuất выйти вийти αποσύνδεση تسجيل-الخروج
    התנתק התנתקות लॉग-आउट ออกจากระบบ 退出登录 登出 ログアウト 로그아웃
""")

# Seldom anything but an order.
COMMANDS = LOGGING_OUT | vocabulary("""
    delete del remove destroy erase purge trash untrash discard wipe undelete rollback revert undo restore cancel
    vote upvote downvote unvote subscribe unsubscribe unsub opt-out unwatch unfollow unlike dislike unpublish
    activate deactivate approve unapprove disapprove reject revoke unban unblock dismiss impersonate markpatrolled
    mark-read mark-as-read mark-all-read mark-all-as-read mark-unread mark-spam
    add-to-cart add-to-basket add-to-bag add-to-wishlist add-to-compare add-to-favorites add-to-favourites
    add-cart cart-add add-basket basket-add buy-now empty-cart clear-cart empty-basket
    löschen entfernen stornieren abbestellen abonnieren austragen abstimmen kündigen
    zurücksetzen rückgängig wiederherstellen freischalten deaktivieren aktivieren in-den-warenkorb
    supprimer effacer annuler retirer révoquer restaurer voter désabonner se-désabonner désinscrire s-abonner
    désinscription désabonnement désactiver ajouter-au-panier ajout-panier
    eliminar borrar quitar cancelar anular deshacer revertir votar suscribir suscribirse desuscribir darse-de-baja
    salir desactivar aprobar rechazar añadir-al-carrito agregar-al-carrito
    excluir apagar remover deletar desfazer descadastrar sair adicionar-ao-carrinho
    elimina eliminare cancella cancellare rimuovi annulla vota disiscriviti iscriviti esci
    aggiungi-al-carrello
    verwijderen verwijder annuleren annuleer uitschrijven abonneren opzeggen
    in-winkelwagen
    radera ta-bort avbryt avboka avprenumerera lägg-i-varukorg slett slet fjern annuller
    afmeld poista peruuta äänestä lisää-ostoskoriin
    usuń skasuj anuluj głosuj zagłosuj wypisz dodaj-do-koszyka do-koszyka
    smazat odstranit odebrat zrušit hlasovat do-košíku zmazať vymazať obriši izbriši odjava
    törlés töröl leiratkozás kosárba șterge anulează dezabonare adaugă-în-coș
    sil kaldır iptal iptal-et oy-ver çıkış sepete-ekle
    hapus batalkan keluar xóa xoá hủy thêm-vào-giỏ
    удалить отменить откатить восстановить голосовать проголосовать подписаться отписаться выход в-корзину
    udalit otmenit otpisatsya vyhod видалити скасувати відписатися вихід до-кошика изтрий изход
    διαγραφή ακύρωση حذف احذف إلغاء خروج إلغاء-الاشتراك لغو מחק מחיקה בטל
    हटाएं हटाएँ रद्द-करें ลบ ยกเลิก
    删除 刪除 移除 取消 取消订单 撤销 撤銷 回退 投票 订阅 訂閱 退订 取消订阅 退出 注销 加入购物车 加入購物車 shanchu
    削除 削除する 取り消し 取消し キャンセル 解約 退会 購読解除 配信停止 投票する カートに入れる カートに追加 sakujo
    삭제 취소 투표 구독취소 장바구니담기
""")

# Orders only where they have an object, such as the number of a post.
TRANSITIVE = vocabulary("""
    add like follow accept decline confirm enable disable publish lock unlock close reopen hide unhide join leave
    clear reset empty save send resend mute unmute unpin unstar ban kick toggle uninstall duplicate clone favorite
    favourite unfavorite patrol refund restart reboot suspend pause
    hinzufügen bestätigen merken sperren leeren ajouter accepter confirmer valider vider añadir
    agregar aceptar confirmar vaciar adicionar aggiungi conferma toevoegen bevestigen dodaj přidat
    ekle добавить подтвердить 添加 追加 추가
""")

# Commands that are also everyday topics, such as an election or a town's refuse collection.
TOPICS_TOO = vocabulary("del sil vote voter votar vota trash restore wipe erase purge undo salir sair esci выход")

# Orders only after a thing's number, as in /jobs/12/retry, or as what a script is told to do.
AFTER_A_NUMBER = vocabulary("""
    flag pin bookmark spam thank thanks move complete done stop run retry kill abort shutdown resolve deny withdraw
    enrol enroll unenrol unenroll rsvp pay reorder promote flush buy kaufen acheter comprar acquista купить storno
    assign unassign take steal claim hold unhold mark zuweisen übernehmen schließen assigner attribuer fermer
    asignar cerrar atribuir fechar assegna chiudi toewijzen sluiten przypisz zamknij назначить закрыть
""")

# As often nouns, so they count only under a sign-in, or as what a script is told to do.
NOUNS_TOO = vocabulary("watch block star rate install")

# They run a system, so they count even where nobody is signed in: an intranet may have no sign-in.
SYSTEM_COMMANDS = vocabulary("""
    flush purge restart reboot shutdown power-off reindex rebuild factory-reset
    neustart neustarten herunterfahren redémarrer reiniciar riavvia herstarten перезагрузить 重启 再起動 재시작
""")

# What makes any other order one that runs a system, as in /cache/clear.
SYSTEM_PARTS = vocabulary("admin all cache caches database db log logs queue server system")

# What a script is told to do, or is called, when it only shows something.
READING = vocabulary("""
    show view read list listing display index detail details get download browse search page article category
    topic thread forum post item product profile home news faq help about contact calendar feed rss default dashboard overview
    anzeigen ansehen zeigen liste voir afficher lire ver mostrar listar mostra visualizza bekijk toon pokaż
""")

# Parameters that say what a script is to do.
DISPATCHERS = vocabulary("""
    action act do cmd command op operation task func function method exec submit veaction
    aktion acción ação azione actie akcja akce işlem aksi действие
""")

# What a command is applied to.
THINGS = vocabulary("""
    id all post user item order news comment file msg message record entry topic thread account page product image
    photo row member cart basket session subscription booking
""")
