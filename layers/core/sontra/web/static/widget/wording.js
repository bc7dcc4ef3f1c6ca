// All that the box says, in English and Vietnamese.

const FORMATS = { word: "Word", excel: "Excel", powerpoint: "PowerPoint", md: "Markdown" };

const ENGLISH = {
  language: "en",
  search: "Search",
  close: "Close",
  hint: "↑ ↓ to choose, Enter to open, Esc to close",
  all: (count) => (count === 1 ? "See the result" : `See all ${count.toLocaleString("en")} results`),
  found: (count) => (count === 1 ? "1 result" : `${count.toLocaleString("en")} results`),
  nothing: "Nothing matched",
  nothingFiltered: "Nothing matched with these filters",
  waiting: "Searching…",
  pinned: "Recommended",
  corrected: (query) => `Showing results for “${query}”.`,
  meant: "Did you mean",
  widened: "Few or no pages have all the words, so these have some of them.",
  widenedByMeaning: "Few or no pages have all the words, so these have some of them or a similar meaning.",
  partial: "Some results may be missing.",
  wordsOnly: "Search by meaning did not answer in time, so only your words were looked for.",
  byMeaning: "Similar meaning",
  results: "Search results",
  pages: "Pages of results",
  page: (number, count) => `Page ${number} of ${count}`,
  previous: "Previous",
  next: "Next",
  retry: "Try again",
  any: "All",
  facets: { type: "Type", topic: "Topic", site: "Site", language: "Language", filetype: "Format" },
  types: { web: "Pages", file: "Files", image: "Images", video: "Videos" },
  formats: { ...FORMATS, html: "Web page", txt: "Plain text" },
  sort: "Order",
  sorts: { usual: "Default", relevance: "Best match", date: "Newest", oldest: "Oldest" },
  sortsBy: {
    number: { asc: (field) => `${field}, low to high`, desc: (field) => `${field}, high to low` },
    date: { asc: (field) => `${field}, earliest first`, desc: (field) => `${field}, latest first` },
    keyword: { asc: (field) => `${field}, A to Z` },
  },
  ranges: {
    number: {
      from: (low) => `${low} or more`,
      under: (high) => `Under ${high}`,
      between: (low, high) => `${low} to under ${high}`,
    },
    date: {
      from: (low) => `From ${low}`,
      under: (high) => `Before ${high}`,
      between: (low, high) => `${low} to before ${high}`,
    },
  },
  millions: (count) => `${count}M`,
  yes: "Yes",
  no: "No",
  clear: "Clear the filters",
  lapsed: "Your sign-in could not be confirmed, so only public results are shown.",
  failures: {
    signIn: () => "Sign in to search",
    noKey: () => "This search is private, and the box has no key (data-key)",
    wrongKey: () => "The engine does not accept this box’s key (data-key)",
    profile: (name) => `The engine has no profile named “${name}” (data-profile)`,
    limit: (given) => `The box’s data-limit must be a whole number from 1 to 100, not “${given}”`,
    refused: (reason) => `The search was refused: ${reason}`,
    busy: () => "There are too many searches just now. Try again in a moment",
    slow: () => "The search took too long",
    unreachable: () => "The search engine cannot be reached",
    down: () => "Search is not available just now",
  },
};

const VIETNAMESE = {
  language: "vi",
  search: "Tìm kiếm",
  close: "Đóng",
  hint: "↑ ↓ để chọn, Enter để mở, Esc để đóng",
  all: (count) => (count === 1 ? "Xem kết quả" : `Xem tất cả ${count.toLocaleString("vi")} kết quả`),
  found: (count) => `${count.toLocaleString("vi")} kết quả`,
  nothing: "Không tìm thấy kết quả",
  nothingFiltered: "Không có kết quả nào với các bộ lọc này",
  waiting: "Đang tìm…",
  pinned: "Đề xuất",
  corrected: (query) => `Đang hiện kết quả cho “${query}”.`,
  meant: "Có phải bạn muốn tìm",
  widened: "Có ít hoặc không có trang chứa đủ các từ, nên đây là các trang chứa một số từ.",
  widenedByMeaning: "Có ít hoặc không có trang chứa đủ các từ, nên đây là các trang chứa một số từ hoặc gần nghĩa.",
  partial: "Có thể còn thiếu kết quả.",
  wordsOnly: "Tìm theo nghĩa không trả lời kịp, nên lần này chỉ tìm theo đúng các từ.",
  byMeaning: "Gần nghĩa",
  results: "Kết quả tìm kiếm",
  pages: "Các trang kết quả",
  page: (number, count) => `Trang ${number} / ${count}`,
  previous: "Trước",
  next: "Sau",
  retry: "Thử lại",
  any: "Tất cả",
  facets: { type: "Loại", topic: "Chủ đề", site: "Trang web", language: "Ngôn ngữ", filetype: "Định dạng" },
  types: { web: "Trang", file: "Tệp", image: "Hình ảnh", video: "Video" },
  formats: { ...FORMATS, html: "Trang web", txt: "Văn bản thuần" },
  sort: "Sắp xếp",
  sorts: { usual: "Mặc định", relevance: "Phù hợp nhất", date: "Mới nhất", oldest: "Cũ nhất" },
  sortsBy: {
    number: { asc: (field) => `${field} tăng dần`, desc: (field) => `${field} giảm dần` },
    date: { asc: (field) => `${field} sớm nhất`, desc: (field) => `${field} muộn nhất` },
    keyword: { asc: (field) => `${field} từ A đến Z` },
  },
  ranges: {
    number: {
      from: (low) => `Từ ${low} trở lên`,
      under: (high) => `Dưới ${high}`,
      between: (low, high) => `${low} đến dưới ${high}`,
    },
    date: {
      from: (low) => `Từ ${low}`,
      under: (high) => `Trước ${high}`,
      between: (low, high) => `${low} đến trước ${high}`,
    },
  },
  millions: (count) => `${count} triệu`,
  yes: "Có",
  no: "Không",
  clear: "Bỏ bộ lọc",
  lapsed: "Chưa xác nhận được việc đăng nhập của bạn, nên chỉ có các kết quả công khai.",
  failures: {
    signIn: () => "Hãy đăng nhập để tìm kiếm",
    noKey: () => "Công cụ tìm kiếm này cần khóa, nhưng ô tìm kiếm chưa có (data-key)",
    wrongKey: () => "Khóa của ô tìm kiếm không được chấp nhận (data-key)",
    profile: (name) => `Không có hồ sơ tìm kiếm nào tên là “${name}” (data-profile)`,
    limit: (given) => `data-limit phải là số nguyên từ 1 đến 100, không phải “${given}”`,
    refused: (reason) => `Yêu cầu tìm kiếm bị từ chối: ${reason}`,
    busy: () => "Đang có quá nhiều lượt tìm. Hãy thử lại sau giây lát",
    slow: () => "Tìm kiếm mất quá nhiều thời gian",
    unreachable: () => "Không kết nối được với máy chủ tìm kiếm",
    down: () => "Hiện chưa tìm kiếm được",
  },
};

export function wording(language) {
  return /^vi\b/i.test(language.replace("_", "-")) ? VIETNAMESE : ENGLISH;
}

/** What a visitor should know of a reply, as sentences. */
export function notices(reply, say) {
  const all = [
    reply.corrected && say.corrected(reply.did_you_mean),
    reply.widened && (reply.meaning === "used" ? say.widenedByMeaning : say.widened),
    reply.partial && say.partial,
    reply.meaning === "unavailable" && say.wordsOnly,
    reply.lapsed && say.lapsed,
  ];
  return all.filter(Boolean);
}

export function explain(failure, say) {
  return (say.failures[failure.kind] ?? say.failures.down)(failure.detail);
}
